"""Instruments that speak the real protocols. They share no code with the drivers."""
