"""The coordinator, its child processes and the messages between them."""
