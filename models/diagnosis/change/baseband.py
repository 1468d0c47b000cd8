"""A narrow-band signal as its complex envelope, which few samples describe at any instant."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...schema import Band, Complexes, Floats
from ...signal.filters import band_analytic
from ...signal.timebase import TimeBase

# The band filter passes nothing outside this many of its widths.
_WIDTHS = 2.5
_OVERSAMPLING = 3
_WIDEST_KERNEL = 64


@dataclass(frozen=True)
class Baseband:
    envelope: Complexes
    start_s: float
    step_s: float
    carrier_hz: float

    @classmethod
    def of(cls, volts: Floats, time: TimeBase, band_hz: Band) -> "Baseband":
        carrier_hz = (band_hz[0] + band_hz[1]) / 2
        stride = max(int(time.sample_rate_hz * step_s(band_hz) / _OVERSAMPLING), 1)
        analytic = band_analytic(volts.astype(float), time.sample_rate_hz, band_hz)[::stride]
        envelope = analytic * np.exp(-2j * np.pi * carrier_hz * time.times_s()[::stride])
        return cls(envelope, time.t0_s, stride / time.sample_rate_hz, carrier_hz)

    @property
    def end_s(self) -> float:
        return self.start_s + (len(self.envelope) - 1) * self.step_s

    def at(self, times_s: Floats) -> Complexes:
        """By cubic interpolation, and zero outside the record."""
        place = (times_s - self.start_s) / self.step_s
        whole = np.floor(place).astype(int)
        x = place - whole
        a, b, c, d = (self.envelope.take(whole + n, mode="clip") for n in (-1, 0, 1, 2))
        value = x * (x - 1) / 6 * (d * (x + 1) - a * (x - 2))
        value += (x + 1) * (x - 2) / 2 * (b * (x - 1) - c * x)
        return np.where((place >= 0) & (place <= len(self.envelope) - 1), value, 0)

    def analytic_at(self, times_s: Floats) -> Complexes:
        return np.asarray(self.at(times_s) * np.exp(2j * np.pi * self.carrier_hz * times_s))


def step_s(band_hz: Band) -> float:
    """The longest step that samples a filtered signal's envelope."""
    return 1 / (_WIDTHS * (band_hz[1] - band_hz[0]))


def smoothed(values: NDArray[Any], width: float) -> NDArray[Any]:
    """A Gaussian mean with a standard deviation of `width` samples."""
    if width > _WIDEST_KERNEL:
        # The cost would grow with the square of a long record's length.
        block = int(width / 8)
        blocks = np.pad(values, (0, -len(values) % block), "edge").reshape(-1, block)
        middles = block * np.arange(len(blocks)) + (block - 1) / 2
        means = smoothed(blocks.mean(axis=1), width / block)
        return np.asarray(np.interp(np.arange(len(values)), middles, means))
    reach = math.ceil(3 * width)
    kernel = np.exp(-0.5 * (np.arange(-reach, reach + 1) / width) ** 2)
    padded = np.concatenate([np.full(reach, values[0]), values, np.full(reach, values[-1])])
    return np.convolve(padded, kernel / kernel.sum(), "valid")
