"""One module per file format, with `read(file) -> list[Channel]`, and what they share."""
