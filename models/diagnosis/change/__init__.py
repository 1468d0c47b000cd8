"""How a waveform differs from its healthy baselines, once temperature is taken out."""
