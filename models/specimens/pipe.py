"""A simulated pipe, with every reverberation, as two coils drive and hear it."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from ..physics.steering import OPPOSITE, SIGNS, Direction, delay, outgoing
from ..physics.torsion import NEPERS_PER_DB, Pipe
from ..schema import Complexes, Floats
from ..signal.timebase import TimeBase
from .pipe_features import converted, scatterer
from .pipe_truth import PipeTruth

# Spectra are taken of signals that fade by this much over the transform, so that late echoes do
# not wrap round into the record.
_FADING_NEPERS = 7.0
_HIGHEST_HARMONIC = 3.5
_GRAINS_PER_WAVELENGTH = 16
_RING_DOWN_GAIN = 3.0


class PipeSpecimen:
    """The coils are tuned to the first of the frequencies that will be played.

    `echo_gain` is a full reflection's volts for each volt of drive, with ideal steering.
    """

    def __init__(
        self,
        pipe: Pipe,
        truth: PipeTruth,
        frequencies_hz: Sequence[float],
        spacing_m: float,
        echo_gain: float,
        time: TimeBase,
        seed: int,
    ) -> None:
        self._pipe, self._truth, self._time, self._seed = pipe, truth, time, seed
        self._carrier_hz, self._echo_gain = frequencies_hz[0], echo_gain
        self._velocity_m_per_s = pipe.material.at(truth.temperature_c).shear_m_per_s
        self._wavelength_m = pipe.material.shear_m_per_s / self._carrier_hz
        spacing_m *= 1 + truth.spacing_error_percent / 100
        self._crossing_s = spacing_m / self._velocity_m_per_s

        rate_hz = time.sample_rate_hz
        self._skipped = max(0, math.ceil(time.t0_s * rate_hz))
        self._samples = 1 << (2 * (self._skipped + time.samples)).bit_length()
        self._since_s = np.arange(self._samples) / rate_hz
        self._fading_per_s = _FADING_NEPERS * rate_hz / self._samples
        bins_hz = np.fft.rfftfreq(self._samples, 1 / rate_hz)
        bins_hz = bins_hz[bins_hz < _HIGHEST_HARMONIC * max(frequencies_hz)]
        self._frequency_hz = bins_hz - 1j * self._fading_per_s / (2 * np.pi)
        db_per_m = truth.attenuation_db_per_m
        self._nepers_per_m = NEPERS_PER_DB * (
            pipe.attenuation_db_per_m if db_per_m is None else db_per_m
        )
        self._wavenumber = (
            2 * np.pi * self._frequency_hz / self._velocity_m_per_s - 1j * self._nepers_per_m
        )
        self._reflection = {direction: self._side(direction) for direction in SIGNS}

    def traces(self, drive: Sequence[Callable[[Floats], Floats]]) -> Floats:
        """Noiseless volts, as (coil, sample). `drive` gives each channel's volts at any times."""
        truth, frequency_hz = self._truth, self._frequency_hz
        start_s = self._time.t0_s - self._skipped / self._time.sample_rate_hz
        fading = np.exp(-self._fading_per_s * self._since_s)
        played = np.array([volts(start_s + self._since_s) for volts in drive])
        alive = np.array([[coil not in truth.dead_coils] for coil in (1, 2)])
        coils = alive * np.fft.rfft(played * fading)[:, : len(frequency_hz)]
        coils[1] *= truth.transmit.response(frequency_hz)

        sent = {it: outgoing(coils, it, frequency_hz, self._crossing_s) for it in SIGNS}
        reflection = self._reflection
        round_trips = 1 / (1 - reflection["forward"] * reflection["backward"])
        heard = np.zeros_like(coils)
        for side, sign in SIGNS.items():
            other = OPPOSITE[side]
            back = reflection[side] * (sent[side] + reflection[other] * sent[other]) * round_trips
            half_way = delay(frequency_hz, sign * self._crossing_s / 2)
            heard += [back * half_way, back / half_way]
        heard *= truth.coupling * self._echo_gain / 2 * delay(frequency_hz, truth.delay_s)
        heard += coils * self._ringing()
        heard[1] *= truth.receive.response(frequency_hz)
        kept = slice(self._skipped, self._skipped + self._time.samples)
        return np.asarray(alive * np.fft.irfft(heard, self._samples)[:, kept] / fading[kept])

    def _ringing(self) -> Complexes:
        """A coil as a resonator, heard through the receive protection."""
        quality = np.pi * self._truth.ring_down_cycles / np.log(1000)
        detuning = self._frequency_hz / self._carrier_hz - self._carrier_hz / self._frequency_hz
        return np.asarray(_RING_DOWN_GAIN * self._echo_gain / (1 + 1j * quality * detuning))

    def _side(self, direction: Direction) -> Complexes:
        """The reflection of everything on one side, built from the far end inward."""
        sign, wavenumber = SIGNS[direction], self._wavenumber
        features = [it for it in self._truth.features if sign * it.distance_m > 0]
        features.sort(key=lambda it: -abs(it.distance_m))
        beyond_m = self._velocity_m_per_s * self._time.end_s / 2
        total = np.zeros_like(wavenumber)
        for feature in features:
            distance_m = abs(feature.distance_m)
            it = scatterer(feature, self._pipe, wavenumber, self._wavelength_m)
            total += self._roughness(direction, distance_m, beyond_m)
            there_and_back = np.exp(-2j * wavenumber * distance_m)
            flexural = converted(it, self._pipe, self._frequency_hz, wavenumber, distance_m)
            # An echo from beyond the record cannot matter, and would underflow.
            behind = total / np.where(np.abs(there_and_back) > 1e-200, there_and_back, 1)
            total = there_and_back * (
                it.front * (1 + flexural) + it.through**2 * behind / (1 - it.back * behind)
            )
            beyond_m = min(beyond_m, distance_m)
        return total + self._roughness(direction, 0, beyond_m)

    def _roughness(self, direction: Direction, from_m: float, to_m: float) -> Complexes:
        """Weak reflectors all along the wall, each of which keeps its place from shot to shot."""
        grain_m = self._wavelength_m / _GRAINS_PER_WAVELENGTH
        first, last = math.ceil(from_m / grain_m), math.ceil(to_m / grain_m)
        if last <= first:
            return np.zeros_like(self._wavenumber)
        rng = np.random.default_rng([self._seed, 3 + SIGNS[direction]])
        # A five-cycle echo gathers the energy of half a wavelength of wall.
        strength = self._truth.roughness_percent / 100 / math.sqrt(0.5 * _GRAINS_PER_WAVELENGTH)
        grains = strength * rng.standard_normal(last)[first:]
        grains *= np.exp(2 * self._wavenumber[0].imag * grain_m * np.arange(first, last))
        length = 16 << len(grains).bit_length()
        spectrum = np.fft.rfft(grains, length)
        bins = self._wavenumber.real * grain_m * length / np.pi
        at_first = np.interp(bins, np.arange(len(spectrum)), spectrum, right=0)
        return np.asarray(at_first * np.exp(-2j * self._wavenumber.real * first * grain_m))
