"""One small Protocol per role, one file per instrument."""
