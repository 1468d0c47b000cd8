"""Writes scans and their results as files that other programs read."""
