"""From a waveform to the network's input. Training and analysis both come through here.

The A1 gate is cut from the band-filtered trace and its known dispersion is undone, so that every
pristine path becomes the same short pulse, whatever its length. Temperature and rolling tolerance
move A1 as much as damage does, so the thickness to undo is fitted to the scan itself.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from pydantic import PositiveFloat

from ...physics.lamb import LambMode
from ...physics.materials import Material
from ...schema import Band, Complexes, Floats, Interval, Schema
from ...signal.filters import band_filter
from ...signal.timebase import TimeBase

INPUT_SAMPLES = 256
_SAMPLES_PER_PERIOD = 5
_FREQUENCIES = 48
_THICKNESS_RANGE = 0.12
_GATE_TAPER = 0.08


class InputSettings(Schema):
    """Everything that shapes the input. It travels in the model file."""

    sample_rate_hz: PositiveFloat
    band_hz: Band
    gate_s: PositiveFloat
    material: Material
    thickness_mm: PositiveFloat


@dataclass(frozen=True)
class Calibration:
    thickness_mm: float
    """The thickness at 20 C that best explains the paths."""
    reference: Complexes
    """A pristine path's compensated spectrum: the laser, the probe and the cabling."""
    coherence: float
    """Near 1 when the paths agree on that spectrum, near 0 when this is not the stated plate."""


class PlateInputs:
    def __init__(self, settings: InputSettings) -> None:
        self.settings = settings
        self._mode = LambMode("A1", settings.material, settings.thickness_mm)
        low_hz, high_hz = settings.band_hz
        self.frequency_hz = np.linspace(max(low_hz, self._mode.cutoff_hz), high_hz, _FREQUENCIES)
        self.input_rate_hz = _SAMPLES_PER_PERIOD * float(self.frequency_hz.mean())
        fastest_m_per_s = self._mode.group_velocity_m_per_s(self.frequency_hz[1:]).max()
        self._slowness_s_per_mm = 1e-3 / float(fastest_m_per_s)

    def gate_s(self, length_mm: float) -> Interval:
        """Opens as A1 arrives, which is after S0 and A0 have passed."""
        opens_s = length_mm * self._slowness_s_per_mm
        return opens_s, opens_s + self.settings.gate_s

    def spectrum(self, volts: Floats, time: TimeBase, length_mm: float) -> Complexes:
        """The gated A1 signal's spectrum, scaled to unit RMS because coupling varies."""
        filtered = band_filter(volts, time.sample_rate_hz, self.settings.band_hz)
        first = time.between(*self.gate_s(length_mm)).start
        gated = filtered[first : first + len(self._gated_transform)]
        opens_s = time.t0_s + first / time.sample_rate_hz
        spectrum = gated @ self._gated_transform[: len(gated)]
        spectrum = spectrum * np.exp(-2j * np.pi * self.frequency_hz * opens_s)
        return np.asarray(spectrum / max(np.sqrt(np.mean(np.abs(spectrum) ** 2)), 1e-12))

    def calibrate(self, spectra: Complexes, lengths_mm: Sequence[float]) -> Calibration:
        """Finds the thickness at which the compensated paths agree best."""
        best_mm = self.settings.thickness_mm
        for reach in (_THICKNESS_RANGE, _THICKNESS_RANGE / 20):
            trials_mm = best_mm * (1 + np.linspace(-reach, reach, 41))
            agreement = [
                np.linalg.norm(self._compensated(spectra, lengths_mm, trial).mean(axis=0))
                for trial in trials_mm
            ]
            best_mm = float(trials_mm[np.argmax(agreement)])
        reference = self._compensated(spectra, lengths_mm, best_mm).mean(axis=0)
        return Calibration(best_mm, reference, float(np.sqrt(np.mean(np.abs(reference) ** 2))))

    def pulses(
        self, spectra: Complexes, lengths_mm: Sequence[float], calibration: Calibration
    ) -> Floats:
        """The network's input, (path, sample): a pristine path is a pulse a third of the way in."""
        compensated = self._compensated(spectra, lengths_mm, calibration.thickness_mm)
        relative = compensated * np.exp(-1j * np.angle(calibration.reference))
        return np.asarray((relative @ self._synthesis).real, np.float32)

    def _compensated(
        self, spectra: Complexes, lengths_mm: Sequence[float], thickness_mm: float
    ) -> Complexes:
        mode = LambMode("A1", self.settings.material, thickness_mm)
        return spectra * np.exp(1j * np.outer(lengths_mm, mode.wavenumber(self.frequency_hz)))

    @cached_property
    def _gated_transform(self) -> Complexes:
        rate_hz = self.settings.sample_rate_hz
        time_s = np.arange(round(self.settings.gate_s * rate_hz)) / rate_hz
        from_edge = np.minimum(time_s, time_s[::-1]) / (_GATE_TAPER * self.settings.gate_s)
        taper = np.sin(np.pi / 2 * np.minimum(from_edge, 1)) ** 2
        transform = taper[:, None] * np.exp(-2j * np.pi * np.outer(time_s, self.frequency_hz))
        return np.asarray(transform, np.complex64)

    @cached_property
    def _synthesis(self) -> Complexes:
        time_s = (np.arange(INPUT_SAMPLES) - INPUT_SAMPLES // 3) / self.input_rate_hz
        return np.asarray(np.exp(2j * np.pi * np.outer(self.frequency_hz, time_s)) / 16)
