"""The Hann-windowed toneburst."""

import numpy as np
from pydantic import NonNegativeFloat, PositiveFloat

from ..schema import Floats, Schema


def toneburst(time_s: Floats, frequency_hz: float, cycles: float, phase_rad: float = 0) -> Floats:
    """Starts at time zero, with an envelope that peaks at 1. `phase_rad` advances the carrier."""
    turns = frequency_hz * time_s
    window = np.where((turns >= 0) & (turns <= cycles), np.sin(np.pi * turns / cycles) ** 2, 0)
    return np.asarray(window * np.sin(2 * np.pi * turns + phase_rad))


class Burst(Schema):
    frequency_hz: PositiveFloat
    cycles: PositiveFloat
    amplitude_v: PositiveFloat
    """The envelope's peak, at the generator's output."""
    delay_s: NonNegativeFloat = 0.0
    phase_rad: float = 0.0
    """Advances the carrier under the same window; pi inverts the burst."""

    @property
    def end_s(self) -> float:
        return self.delay_s + self.cycles / self.frequency_hz

    def volts(self, time_s: Floats) -> Floats:
        shape = toneburst(time_s - self.delay_s, self.frequency_hz, self.cycles, self.phase_rad)
        return self.amplitude_v * shape
