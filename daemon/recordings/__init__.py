"""Readers for what users have recorded."""
