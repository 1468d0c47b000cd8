"""Sensors beside the scope."""
