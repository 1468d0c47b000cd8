"""Classifiers, their training and their files."""
