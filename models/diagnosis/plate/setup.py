"""The band, gate and record that suit a plate."""

import math
from typing import Self

import numpy as np

from ...physics.lamb import LambMode
from ...schema import Band, Schema
from ...signal.timebase import TimeBase

# In units of A1's cut-off frequency.
_BAND = (0.95, 1.2)
_USABLE_TOP = (1.12, 1.3)
_HIGHEST_BOTTOM = 1.06
_SLOWEST_GATED = 1.055

_CLEAR_OF_OTHER_MODES = 1.06
_SHORTEST_GATE_PERIODS = 50
_SAMPLES_PER_PERIOD, _FEWEST_SAMPLES_PER_PERIOD = 15, 4


class Proposal(Schema):
    cutoff_hz: float
    band_hz: Band
    gate_s: float
    record_s: float
    """How long after the launch the record must run."""
    sample_rate_hz: float
    samples: int

    def keeping(self, time: TimeBase) -> Self:
        """With a station's own sample rate if that will do, and its samples if they are enough."""
        if time.sample_rate_hz < _FEWEST_SAMPLES_PER_PERIOD * self.band_hz[1]:
            return self
        needed = math.ceil((self.record_s - time.t0_s) * time.sample_rate_hz)
        samples = time.samples if time.samples >= needed else 1000 * math.ceil(needed / 1000)
        return self.model_copy(update={"sample_rate_hz": time.sample_rate_hz, "samples": samples})


def propose(a1: LambMode, lengths_mm: tuple[float, float]) -> Proposal:
    """For paths from the first length to the second."""
    band_hz = proposed_band_hz(a1)
    opens_s_per_mm = gate_slowness_s_per_mm(a1, band_hz)
    shuts_s_per_mm = 1e-3 / float(a1.group_velocity_m_per_s(_SLOWEST_GATED * a1.cutoff_hz))
    gate_s = lengths_mm[0] * (shuts_s_per_mm - opens_s_per_mm)
    gate_s = _rounded(max(gate_s, _SHORTEST_GATE_PERIODS / a1.cutoff_hz), 2)
    least_hz = _SAMPLES_PER_PERIOD * band_hz[1]
    decade = 10.0 ** math.floor(math.log10(least_hz))
    rate_hz = next(step * decade for step in (1, 2, 5, 10) if step * decade >= least_hz)
    record_s = 1.1 * (lengths_mm[1] * opens_s_per_mm + gate_s)
    return Proposal(
        cutoff_hz=round(a1.cutoff_hz),
        band_hz=band_hz,
        gate_s=gate_s,
        record_s=record_s,
        sample_rate_hz=rate_hz,
        samples=1000 * math.ceil(record_s * rate_hz / 1000),
    )


def proposed_band_hz(a1: LambMode) -> Band:
    return _rounded(_BAND[0] * a1.cutoff_hz, 3), _rounded(_BAND[1] * a1.cutoff_hz, 3)


def band_suits(a1: LambMode, band_hz: Band) -> bool:
    low, high = np.divide(band_hz, a1.cutoff_hz)
    return bool(low < _HIGHEST_BOTTOM and _USABLE_TOP[0] < high < _USABLE_TOP[1])


def gate_slowness_s_per_mm(a1: LambMode, band_hz: Band) -> float:
    """The gate opens as A1 arrives, but not before S0 and A0 have passed."""
    frequency_hz = np.linspace(max(band_hz[0], 1.01 * a1.cutoff_hz), band_hz[1], 20)
    slowest_m_per_s = min(
        LambMode(name, a1.material, a1.thickness_mm).group_velocity_m_per_s(frequency_hz).min()
        for name in ("S0", "A0")
    )
    fastest_m_per_s = a1.group_velocity_m_per_s(frequency_hz).max()
    return 1e-3 / float(min(fastest_m_per_s, slowest_m_per_s / _CLEAR_OF_OTHER_MODES))


def _rounded(value: float, digits: int) -> float:
    return float(f"{value:.{digits}g}")
