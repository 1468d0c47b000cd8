"""Stages that carry the laser spot or the probe."""
