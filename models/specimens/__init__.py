"""Simulated structures. They hold the truth, so analysis never imports them."""
