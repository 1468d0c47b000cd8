"""A recording of a structure about which nothing is known."""
