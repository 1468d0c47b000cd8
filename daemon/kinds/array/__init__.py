"""A composite plate with a fixed array of transducers behind a switch matrix."""
