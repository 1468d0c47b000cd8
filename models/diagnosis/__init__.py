"""From waveforms to findings, for each kind of structure."""
