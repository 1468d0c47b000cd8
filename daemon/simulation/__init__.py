"""A simulated bench for a station or a recording."""
