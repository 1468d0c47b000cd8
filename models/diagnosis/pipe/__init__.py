"""From a pipe's waveforms to its located, sized echoes."""
