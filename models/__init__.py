"""Computation on arrays. No sockets, clocks or database."""
