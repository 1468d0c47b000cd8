"""What makes one shot differ from the next, and what a digitiser does to it."""

import numpy as np
from numpy.typing import NDArray
from pydantic import NonNegativeFloat

from ..schema import Floats, Schema

SPARK_S = 6e-6


class ShotNoise(Schema):
    noise_v: NonNegativeFloat = 0.015
    """White noise in one shot, RMS."""
    jitter_s: NonNegativeFloat = 10e-9
    """Trigger jitter, RMS."""
    energy_spread: NonNegativeFloat = 0.03
    """Relative shot-to-shot variation of the source, RMS."""

    def shots(self, clean: Floats, sample_rate_hz: float, rng: np.random.Generator) -> Floats:
        """Each row of `clean` as one shot would record it."""
        count = (len(clean), 1)
        late_samples = rng.normal(0, self.jitter_s * sample_rate_hz, count).astype(np.float32)
        energy = rng.normal(1, self.energy_spread, count).astype(np.float32)
        # Jitter is a small part of a period, so a first-order shift is enough.
        shifted = clean - late_samples * np.gradient(clean, axis=1)
        return np.asarray(
            energy * shifted + self.noise_v * rng.standard_normal(clean.shape, np.float32)
        )


def spark(time_s: Floats) -> Floats:
    """The ringing that a Q-switch induces in a cable: a peak of 1, and gone after `SPARK_S`."""
    return np.asarray(np.exp(-15 * time_s / SPARK_S) * np.cos(2 * np.pi * 1.5e6 * time_s))


def digitise(fraction_of_full_scale: Floats, bits: int) -> NDArray[np.int16]:
    """Signed codes, clipped at the rails."""
    half = 1 << (bits - 1)
    return np.clip(np.rint(fraction_of_full_scale * half), -half, half - 1).astype(np.int16)
