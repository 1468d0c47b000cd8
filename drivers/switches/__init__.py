"""Switch matrices."""
