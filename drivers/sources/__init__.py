"""Whatever launches the wave."""
