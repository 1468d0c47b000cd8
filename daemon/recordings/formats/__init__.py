"""One module per file format. Each has `read(file) -> list[Channel]`."""
