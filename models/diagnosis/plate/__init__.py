"""Diagnosis of a plate from the A1 mode."""
