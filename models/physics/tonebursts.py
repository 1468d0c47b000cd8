"""The Hann-windowed toneburst."""

import numpy as np

from ..schema import Floats


def toneburst(time_s: Floats, frequency_hz: float, cycles: float, phase_rad: float = 0) -> Floats:
    """Starts at time zero, with an envelope that peaks at 1. `phase_rad` advances the carrier."""
    turns = frequency_hz * time_s
    window = np.where((turns >= 0) & (turns <= cycles), np.sin(np.pi * turns / cycles) ** 2, 0)
    return np.asarray(window * np.sin(2 * np.pi * turns + phase_rad))
