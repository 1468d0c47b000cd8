"""From a waveform to its A1 spectrum and the network's input. Training and analysis both use this.

The A1 gate is cut from the trace and its known dispersion is undone, so that every pristine path
becomes the same short pulse, whatever its length.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from pydantic import PositiveFloat

from ...physics.lamb import LambMode
from ...physics.materials import Material
from ...schema import Band, Complexes, Floats, Interval, Point, Schema
from ...signal.timebase import TimeBase
from .setup import gate_slowness_s_per_mm

View = Literal["compensated", "gated", "stacked", "wavelet"]
"""What the network sees. All but the first are the paper's."""

PULSE_SAMPLES = 256
_SAMPLES_PER_PERIOD = 5
_TAPER_PERIODS = 5


class InputSettings(Schema):
    """Everything that shapes the input. It travels in the model file."""

    sample_rate_hz: PositiveFloat
    band_hz: Band
    gate_s: PositiveFloat
    material: Material
    thickness_mm: PositiveFloat
    lengths_mm: tuple[PositiveFloat, PositiveFloat]
    """The shortest path and the longest."""
    view: View = "compensated"


@dataclass(frozen=True)
class Traces:
    """Some paths of one scan."""

    volts: Sequence[Floats]
    times: Sequence[TimeBase]
    ends_mm: Complexes
    """As (path, 2), each x + iy."""

    @cached_property
    def lengths_mm(self) -> Floats:
        return lengths_of(self.ends_mm)


class PlateInputs:
    def __init__(self, settings: InputSettings) -> None:
        self.settings = settings
        nominal = self.mode(settings.thickness_mm)
        low_hz, high_hz = max(settings.band_hz[0], nominal.cutoff_hz), settings.band_hz[1]
        # A little closer than the gate can resolve.
        count = max(round(1.35 * (high_hz - low_hz) * settings.gate_s), 12)
        self.frequency_hz = np.linspace(low_hz, high_hz, count)
        self.pulse_rate_hz = _SAMPLES_PER_PERIOD * float(self.frequency_hz.mean())
        self.gate_samples = round(settings.gate_s * settings.sample_rate_hz)
        self._taper_s = min(_TAPER_PERIODS / high_hz, settings.gate_s / 4)
        self._slowness_s_per_mm = gate_slowness_s_per_mm(nominal, (low_hz, high_hz))

    def mode(self, thickness_mm: float) -> LambMode:
        return LambMode("A1", self.settings.material, thickness_mm)

    def gate_s(self, length_mm: float) -> Interval:
        opens_s = length_mm * self._slowness_s_per_mm
        return opens_s, opens_s + self.settings.gate_s

    def gated(self, traces: Traces) -> tuple[Floats, Floats]:
        """The samples in each path's gate, and the time of the first."""
        gated = np.zeros((len(traces.volts), self.gate_samples), np.float32)
        opens_s = np.empty(len(gated))
        for index, (volts, time) in enumerate(zip(traces.volts, traces.times, strict=True)):
            first = time.between(*self.gate_s(traces.lengths_mm[index])).start
            inside = volts[first : first + self.gate_samples]
            gated[index, : len(inside)] = inside
            opens_s[index] = time.t0_s + first / time.sample_rate_hz
        return gated - gated.mean(axis=1, keepdims=True), opens_s

    def spectra(self, traces: Traces) -> Complexes:
        """The gated signals' spectra across the band, with unit norm because coupling varies."""
        gated, opens_s = self.gated(traces)
        spectra = (gated @ self._transform).view(np.complex64)
        return unit(spectra * np.exp(-2j * np.pi * np.outer(opens_s, self.frequency_hz)))

    def compensated(self, spectra: Complexes, lengths_mm: Floats, thickness_mm: float) -> Complexes:
        wavenumber = self.mode(thickness_mm).wavenumber(self.frequency_hz)
        phase_rad = np.outer(lengths_mm, wavenumber).astype(np.float32)
        return np.asarray(spectra * (np.cos(phase_rad) + 1j * np.sin(phase_rad)))

    def in_gate(self, lengths_mm: Floats, thickness_mm: float) -> Floats:
        """How much of each frequency arrives before the gate shuts, as (path, frequency)."""
        m_per_s = self.mode(thickness_mm).group_velocity_m_per_s(self.frequency_hz)
        late_s = np.outer(
            lengths_mm, 1e-3 / np.nan_to_num(m_per_s, nan=1) - self._slowness_s_per_mm
        )
        spare = 1 - (late_s + self._taper_s / 2) / self.settings.gate_s
        return np.asarray(np.clip(0.5 + 1.2 * spare, 0, 1))

    def pulses(self, compensated: Complexes, reference: Complexes) -> Floats:
        """As (path, sample): a pristine path is a pulse a third of the way in."""
        relative = compensated * np.exp(-1j * np.angle(reference))
        return np.asarray((relative @ self._synthesis).real, np.float32)

    @cached_property
    def _transform(self) -> Floats:
        """Real and imaginary parts side by side, so that the product stays real."""
        time_s = np.arange(self.gate_samples) / self.settings.sample_rate_hz
        from_edge = np.minimum(time_s, time_s[::-1]) / self._taper_s
        taper = np.sin(np.pi / 2 * np.minimum(from_edge, 1)) ** 2
        transform = taper[:, None] * np.exp(-2j * np.pi * np.outer(time_s, self.frequency_hz))
        return np.asarray(transform.astype(np.complex64).view(np.float32))

    @cached_property
    def _synthesis(self) -> Complexes:
        time_s = (np.arange(PULSE_SAMPLES) - PULSE_SAMPLES // 3) / self.pulse_rate_hz
        return np.asarray(np.exp(2j * np.pi * np.outer(self.frequency_hz, time_s)))


def as_places(paths_mm: Sequence[tuple[Point, Point]]) -> Complexes:
    return np.asarray(np.reshape(paths_mm, (-1, 2, 2)) @ np.array([1, 1j]))


def lengths_of(ends_mm: Complexes) -> Floats:
    return np.asarray(np.abs(ends_mm[:, 1] - ends_mm[:, 0]))


def unit(spectra: Complexes) -> Complexes:
    return np.asarray(spectra / (np.linalg.norm(spectra, axis=-1, keepdims=True) + 1e-20))
