"""Damage on a plate with a fixed array, from what changed since a healthy scan."""
