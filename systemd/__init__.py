"""Units and their companions."""
