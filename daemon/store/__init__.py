"""The data folder: one SQLite database."""
