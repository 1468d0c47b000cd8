"""A plate struck by a laser pulse and heard by a broadband probe: S0, A0 and A1."""

import math
from typing import TYPE_CHECKING

import numpy as np

from ..physics.lamb import LambMode
from ..physics.materials import Material
from ..physics.scattering import Disc, outgoing_wave
from ..schema import Band, Complexes, Floats, Point
from ..signal.timebase import TimeBase
from .plate_truth import PlateTruth, Thinning

if TYPE_CHECKING:
    from .plate_patch import Patch

# Sized so that a 320 mm path peaks near 0.7 V, with A1 some 25 dB lower.
_EXCITABILITY_V = {"S0": 18.0, "A0": 40.0, "A1": 19.0}
# The probe's band and the damping time, in units of A1's cut-off frequency and period.
_PROBE_BAND = (0.08, 1.7)
_DAMPING_PERIODS = 500


class PlateSpecimen:
    """`band_hz` leaves out the frequencies beyond it, to save work when they will be filtered."""

    def __init__(
        self,
        material: Material,
        nominal_thickness_mm: float,
        size_mm: Point,
        truth: PlateTruth,
        time: TimeBase,
        band_hz: Band | None = None,
    ) -> None:
        self._truth, self._time, self._size_mm = truth, time, size_mm
        span_s = max(time.end_s, 0) - min(time.t0_s, 0)
        self._length = 1 << int(2.5 * span_s * time.sample_rate_hz).bit_length()
        frequency_hz = np.fft.rfftfreq(self._length, 1 / time.sample_rate_hz)

        cutoff_hz = material.shear_m_per_s / (2e-3 * nominal_thickness_mm)
        low_hz, high_hz = (edge * cutoff_hz for edge in _PROBE_BAND)
        across_band = np.clip((frequency_hz - low_hz) / (high_hz - low_hz), 0, 1)
        probe = np.sin(np.pi * across_band) ** 1.5 * np.exp(1j * truth.probe_phase_rad)
        probe *= np.exp(2j * np.pi * frequency_hz * time.t0_s) * time.sample_rate_hz / cutoff_hz / 2
        kept_hz = band_hz or (low_hz, high_hz)
        kept = (frequency_hz > max(kept_hz[0], low_hz)) & (frequency_hz < min(kept_hz[1], high_hz))

        warm = material.at(truth.temperature_c)
        self._modes = []
        for name, excitability_v in _EXCITABILITY_V.items():
            mode = LambMode(name, warm, truth.thickness_mm or nominal_thickness_mm)
            bins = np.flatnonzero(kept & (frequency_hz > mode.cutoff_hz))
            if len(bins):
                gain = excitability_v * probe[bins]
                self._modes.append((bins, _Wave(mode, frequency_hz[bins], gain, truth)))
        self._frequency_hz = frequency_hz
        self._damping_s = _DAMPING_PERIODS / cutoff_hz

    def trace(self, laser_mm: Point, probe_mm: Point, placing: np.random.Generator) -> Floats:
        """The noiseless signal for one placing of the probe."""
        truth = self._truth
        coupling = placing.lognormal(0, truth.coupling_spread)
        error_mm = placing.normal(0, truth.placement_error_mm)
        delay_s = placing.normal(0, truth.couplant_delay_s)
        sources_mm = [laser_mm, *self._mirror_images_mm(laser_mm)]
        lengths_mm = np.array([[math.dist(source, probe_mm)] for source in sources_mm])
        lengths_mm = np.maximum(lengths_mm + error_mm, 1.0)

        spectrum = np.zeros(len(self._frequency_hz), complex)
        period_s = self._length / self._time.sample_rate_hz
        for bins, wave in self._modes:
            travel_s = lengths_mm * wave.slowness_s_per_mm
            # The second term drops what would wrap around the FFT: A1 crawls near its cut-off.
            wrapping = np.square(np.square(np.square(travel_s / (0.75 * period_s))))
            surviving = np.exp(-travel_s / self._damping_s - wrapping)
            direct, *echoes = surviving * outgoing_wave(lengths_mm * wave.wavenumber)
            for scatterer in wave.scatterers:
                direct = direct * scatterer.transmission(laser_mm, probe_mm)
            late = np.exp(-2j * np.pi * self._frequency_hz[bins] * delay_s)
            spectrum[bins] += wave.gain * late * (direct + truth.edge_reflection * sum(echoes))
        volts = coupling * np.fft.irfft(spectrum, self._length)[: self._time.samples]
        return volts.astype(np.float32)

    def _mirror_images_mm(self, point_mm: Point) -> list[Point]:
        (x, y), (width, height) = point_mm, self._size_mm
        return [(width - x, y), (-width - x, y), (x, height - y), (x, -height - y)]


class _Wave:
    """One mode on the frequency grid."""

    def __init__(
        self, mode: LambMode, frequency_hz: Floats, gain: Complexes, truth: PlateTruth
    ) -> None:
        self.gain = gain
        self.wavenumber = mode.wavenumber(frequency_hz)
        self.slowness_s_per_mm = 1e-3 / mode.group_velocity_m_per_s(frequency_hz)
        self.scatterers = [self._scatterer(it, mode, frequency_hz) for it in truth.damages]

    def _scatterer(self, damage: Thinning, mode: LambMode, frequency_hz: Floats) -> "Disc | Patch":
        if not damage.is_disc:
            from .plate_patch import Patch  # slow to import

            return Patch(damage, mode, frequency_hz)
        inside_squared = mode.thinned_wavenumber_squared(frequency_hz, damage.depth_mm)
        centre_mm = (damage.x_mm, damage.y_mm)
        return Disc(centre_mm, damage.diameter_mm / 2, self.wavenumber, inside_squared)
