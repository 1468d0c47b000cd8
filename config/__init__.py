"""Commented station files, one for each kind of station."""
