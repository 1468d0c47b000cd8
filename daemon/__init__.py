"""Stations, scans, the pipeline, the store and the command line."""
