"""Zero-phase band filtering."""

from functools import lru_cache

import numpy as np

from ..schema import Band, Complexes, Floats

_ORDER = 4
# The filter's ringing has died this many inverse bandwidths after a pulse.
_RINGING = 8


def band_gain(frequency_hz: Floats, band_hz: Band) -> Floats:
    """A fourth-order Butterworth band-pass run forwards and backwards: a half at the edges."""
    low, high = band_hz
    frequency_hz = np.maximum(frequency_hz, low * 1e-3)
    detuning = (frequency_hz**2 - low * high) / (frequency_hz * (high - low))
    return np.asarray(1 / (1 + detuning ** (2 * _ORDER)))


def band_filter(volts: Floats, sample_rate_hz: float, band_hz: Band) -> Floats:
    """Filters along the last axis without moving any arrival."""
    spectrum, length = _filtered_spectrum(volts, sample_rate_hz, band_hz)
    return np.fft.irfft(spectrum, length)[..., : volts.shape[-1]]


def band_analytic(volts: Floats, sample_rate_hz: float, band_hz: Band) -> Complexes:
    """The analytic signal of `band_filter`'s result; its magnitude is the envelope."""
    spectrum, length = _filtered_spectrum(volts, sample_rate_hz, band_hz)
    return np.fft.ifft(2 * spectrum, length)[..., : volts.shape[-1]]


def _filtered_spectrum(
    volts: Floats, sample_rate_hz: float, band_hz: Band
) -> tuple[Complexes, int]:
    length, gain = _response(volts.shape[-1], sample_rate_hz, band_hz)
    # An offset would turn into a step where the padding starts.
    spectrum = np.fft.rfft(volts - volts.mean(axis=-1, keepdims=True), length)
    return spectrum * gain, length


@lru_cache(maxsize=16)
def _response(samples: int, sample_rate_hz: float, band_hz: Band) -> tuple[int, Floats]:
    ringing = _RINGING * sample_rate_hz / min(band_hz[0], band_hz[1] - band_hz[0])
    padded = samples + min(int(ringing), samples)
    length = min(odd << ((padded - 1) // odd).bit_length() for odd in (1, 3, 5))
    gain = band_gain(np.fft.rfftfreq(length, 1 / sample_rate_hz), band_hz)
    return length, gain.astype(np.float32)
