"""Change from a baseline, and alarms."""
