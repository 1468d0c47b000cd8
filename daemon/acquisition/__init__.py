"""The process that owns the instruments."""
