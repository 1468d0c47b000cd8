"""The window round one echo, and what a network is given of it, in training and in analysis."""

from typing import Literal

import numpy as np
from pydantic import PositiveFloat

from ...physics.torsion import Pipe
from ...schema import Complexes, Floats, Schema
from ...signal.filters import band_analytic
from ...signal.timebase import TimeBase
from .traces import Axis

# The pipe paper's 100 us at 128 kHz and 1 MS/s, scaled to any frequency.
SAMPLES, PERIODS = 100, 12.8
_FIRST_PEAK_AT = 0.33
_CARRIER = PERIODS / SAMPLES

Inputs = Literal["envelope", "samples"]


class WindowSettings(Schema):
    """What a model was made for. It travels in the model's file."""

    frequency_hz: PositiveFloat
    cycles: PositiveFloat
    pipe: Pipe
    inputs: Inputs = "envelope"

    @property
    def time(self) -> TimeBase:
        return TimeBase(sample_rate_hz=self.frequency_hz / _CARRIER, samples=SAMPLES)

    def check(self, time: TimeBase, frequency_hz: float | None) -> None:
        """Raises ValueError for a window that someone cut out and that does not fit."""
        if frequency_hz and abs(frequency_hz / self.frequency_hz - 1) > 0.03:
            raise ValueError(
                f"it was taken at {frequency_hz:g} Hz, not the model's {self.frequency_hz:g} Hz; "
                "train a model with a station file for that frequency"
            )
        periods = time.samples / time.sample_rate_hz * self.frequency_hz
        if not 0.75 * PERIODS <= periods <= 1.25 * PERIODS:
            raise ValueError(
                f"it lasts {periods:.3g} periods of {self.frequency_hz:g} Hz, but an echo's window "
                f"must last about {PERIODS}; cut it to {self.time.end_s * 1e6:.0f} us, or, for a "
                "whole trace, call the path forward or backward"
            )

    def resampled(self, volts: Floats, time: TimeBase) -> Floats:
        at = self.time.times_s() * time.sample_rate_hz
        narrowing = min(1, self.time.sample_rate_hz / time.sample_rate_hz)
        kernel = narrowing * np.sinc(narrowing * (at[:, None] - np.arange(time.samples)))
        return np.asarray(kernel @ (volts - volts.mean()))

    def network_inputs(self, windows: Floats) -> Floats:
        if self.inputs == "samples":
            return windows.astype(np.float32)
        return _described(windows, self.cycles).astype(np.float32)


def cut_window(axis: Axis, analytic: Complexes, first_peak_m: float) -> Floats:
    periods = (np.arange(SAMPLES) / SAMPLES - _FIRST_PEAK_AT) * PERIODS
    wavelength_m = axis.probe.wavelength_m
    at_m = first_peak_m + periods * wavelength_m / 2
    near = slice(axis.index(at_m[0] - wavelength_m), axis.index(at_m[-1] + wavelength_m) + 1)
    distance_m = axis.distance_m[near]
    # The carrier is taken off while interpolating, so that a low sample rate does no harm.
    slow = analytic[near] * np.exp(-4j * np.pi * distance_m / wavelength_m)
    return np.asarray(
        (np.interp(at_m, distance_m, slow) * np.exp(4j * np.pi * at_m / wavelength_m)).real
    )


def varied(windows: Floats, rng: np.random.Generator) -> Floats:
    """Each window with another stretch, place, phase, gain and noise."""
    count = (len(windows), 1)
    index = np.arange(SAMPLES)
    carrier = np.exp(2j * np.pi * _CARRIER * index)
    slow = band_analytic(windows, 1.0, (_CARRIER / 5, 3 * _CARRIER)) / carrier
    at = (index - 40) * rng.uniform(0.96, 1.04, count) + 40 + rng.uniform(-4, 4, count)
    moved = _sampled(slow, at) * np.exp(2j * np.pi * (_CARRIER * at + rng.uniform(size=count)))
    volts = moved.real * np.exp(rng.normal(0, 0.12, count))
    noise = rng.uniform(0, 0.1, count) * volts.std(axis=1, keepdims=True)
    return np.asarray(volts + noise * rng.standard_normal(volts.shape))


def _sampled(rows: Complexes, at: Floats) -> Complexes:
    at = np.clip(at, 0, SAMPLES - 1.001)
    below = at.astype(int)
    first, second = (np.take_along_axis(rows, below + step, axis=1) for step in (0, 1))
    return np.asarray(first + (at - below) * (second - first))


def _described(windows: Floats, cycles: float) -> Floats:
    """The envelope and the drift of phase from the echo's onset on, its spectrum and its size.

    None of them changes with the carrier's phase or with where the window was cut.
    """
    band = (_CARRIER * max(1 - 2.2 / cycles, 0.2), _CARRIER * (1 + 2.2 / cycles))
    slow = band_analytic(windows, 1.0, band) * np.exp(-2j * np.pi * _CARRIER * np.arange(SAMPLES))
    envelope = np.abs(slow)
    peak = envelope.max(axis=1, keepdims=True) + 1e-9
    parts = [3 * (np.log10(peak) + 1), np.sqrt(peak)]
    onset = np.argmax(envelope > 0.4 * peak, axis=1)[:, None]
    for anchor, offsets in (
        (onset, np.arange(-16, 68, 3)),
        (envelope.argmax(axis=1)[:, None], np.arange(-42, 45, 3)),
    ):
        shape = _sampled(slow, (anchor + offsets).astype(float)) / peak
        turning = shape[:, 1:] * shape[:, :-1].conj()
        parts += [2 * np.abs(shape), np.log10(np.abs(shape) + 0.01) + 1, 8 * turning.imag]
    spectrum = np.abs(np.fft.fft(slow, 128))[:, np.arange(-7, 8)]
    parts.append(2 * spectrum / (spectrum.max(axis=1, keepdims=True) + 1e-9))
    return np.concatenate(parts, axis=1)
