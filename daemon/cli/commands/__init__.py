"""One module per command, holding a command of the same name."""
