"""Random features and echoes, for training and for benchmarks."""

import math

import numpy as np

from ..physics.tonebursts import toneburst
from ..physics.torsion import Pipe
from ..schema import Floats
from ..signal.timebase import TimeBase
from .pipe_features import LENGTHS_IN_WAVELENGTHS, converted, scatterer
from .pipe_truth import Feature, Shape

_SIZES_PERCENT: dict[Shape, tuple[float, float]] = {
    "corrosion": (3, 25),
    "dent": (3, 10),
    "groove": (3, 30),
    "hole": (3, 10),
    "weld": (16, 28),
    "pipe_end": (1, 1),
}
_TRANSFORM_SAMPLES = 256
_FARTHEST_WAVELENGTHS = 250


def random_feature(
    label: Shape, distance_m: float, wavelength_m: float, rng: np.random.Generator
) -> Feature:
    lengths = LENGTHS_IN_WAVELENGTHS.get(label)
    return Feature(
        label=label,
        distance_m=distance_m,
        cross_section_percent=math.exp(rng.uniform(*np.log(_SIZES_PERCENT[label]))),
        length_mm=lengths and 1000 * wavelength_m * rng.uniform(*lengths),
        seed=int(rng.integers(1 << 31)),
    )


def random_echo(
    label: Shape | None,
    pipe: Pipe,
    frequency_hz: float,
    cycles: float,
    window: TimeBase,
    rng: np.random.Generator,
) -> Floats:
    """A window whose first echo peaks about a third of the way in; a full reflection is 1."""
    rate_hz, velocity_m_per_s = window.sample_rate_hz, pipe.material.shear_m_per_s
    wavelength_m = velocity_m_per_s / frequency_hz
    bins_hz = np.fft.rfftfreq(_TRANSFORM_SAMPLES, 1 / rate_hz)[1:].astype(complex)
    wavenumber = np.asarray(2 * np.pi * bins_hz / velocity_m_per_s)
    burst = toneburst(np.arange(_TRANSFORM_SAMPLES) / rate_hz, frequency_hz, cycles)
    # Steering and the coils' own response narrow the band, by more or less.
    narrowing = np.exp(-rng.uniform(0, 5) * (bins_hz.real / frequency_hz - 1) ** 2)
    wavelet = np.fft.rfft(burst)[1:] * narrowing

    grains = rng.standard_normal((len(bins_hz), 2)) @ [1, 1j]
    roughness = np.fft.irfft(np.r_[0, wavelet * grains])[: window.samples]
    volts = roughness * rng.uniform(0.001, 0.004) / roughness.std()
    if label:
        distance_m = rng.uniform(8, _FARTHEST_WAVELENGTHS) * wavelength_m
        feature = random_feature(label, distance_m, wavelength_m, rng)
        it = scatterer(feature, pipe, wavenumber, wavelength_m)
        echo = it.front + it.front * converted(it, pipe, bins_hz, wavenumber, distance_m)
        peaks_s = rng.uniform(0.27, 0.38) * window.end_s
        lag_s = (
            peaks_s - cycles / frequency_hz / 2 + (feature.length_mm or 0) / 1000 / velocity_m_per_s
        )
        echo *= rng.uniform(0.55, 1.2) * np.exp(-2j * np.pi * (bins_hz * lag_s + rng.uniform()))
        volts += np.fft.irfft(np.r_[0, wavelet * echo])[: window.samples]
    return np.asarray(volts + rng.uniform(0, 0.002) * rng.standard_normal(window.samples))
