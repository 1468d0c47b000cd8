"""A plate scanned with a laser and a probe."""
