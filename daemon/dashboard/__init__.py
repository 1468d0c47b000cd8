"""The dashboard: static files, and the read-only views that they draw."""
