"""How each feature of a simulated pipe scatters T(0,1).

The pipe is a transmission line whose impedance follows the wall's area. What is not the same all
the way round also sends back flexural modes, which are slower, and which an uneven ring picks up.
"""

from dataclasses import dataclass

import numpy as np

from ..physics.torsion import Pipe
from ..schema import Complexes, Floats
from .pipe_truth import Feature, Shape

LENGTHS_IN_WAVELENGTHS: dict[Shape, tuple[float, float]] = {
    "corrosion": (0.8, 3.0),
    "dent": (0.7, 1.8),
    "groove": (0.12, 0.38),
    "weld": (0.18, 0.32),
}
# The flexural modes that reach the coils, together, beside the feature's own echo.
_FLEXURAL: dict[Shape, float] = {"corrosion": 0.15, "dent": 0.3, "hole": 0.3, "groove": 0.03}
_PIT_WAVELENGTHS = 0.22


@dataclass(frozen=True)
class Scatterer:
    """Spectra of displacement, referred to the feature's middle."""

    front: Complexes
    """Reflected toward the coils."""
    back: Complexes
    through: Complexes
    flexural: Floats
    """For orders 1 and up, relative to `front`."""


def length_m(feature: Feature, pipe: Pipe, wavelength_m: float) -> float:
    if feature.label == "hole":
        return pipe.circumference_m * feature.cross_section_percent / 100
    if feature.label == "pipe_end":
        return 0.0
    if feature.length_mm:
        return feature.length_mm / 1000
    return sum(LENGTHS_IN_WAVELENGTHS[feature.label]) / 2 * wavelength_m


def scatterer(
    feature: Feature, pipe: Pipe, wavenumber: Complexes, wavelength_m: float
) -> Scatterer:
    rng = np.random.default_rng(feature.seed)
    flexural = _FLEXURAL.get(feature.label, 0) * rng.uniform(-1, 1, 3) / [1, 1.5, 2]
    size, length = feature.cross_section_percent / 100, length_m(feature, pipe, wavelength_m)
    one = np.ones_like(wavenumber)
    if feature.label == "pipe_end":
        return Scatterer(one, one, 0 * one, flexural)
    if feature.label == "hole":
        # The near rim reflects, and a weaker wave creeps round the far one.
        ka = wavenumber * length / 2
        rim = size / (1 + size) * 2j * ka / (1 + 2j * ka)
        echo = rim * np.exp(1j * ka) * (1 + 0.3 * np.exp(-1j * ka * (2 + np.pi)))
        return Scatterer(echo, echo, (1 - size**2) * one, flexural)

    areas = np.array([1 + size if feature.label == "weld" else 1 - size])
    widths = np.ones(1)
    if feature.label == "corrosion":
        pits = int(np.clip(length / wavelength_m / _PIT_WAVELENGTHS, 2, 200))
        depths, widths = rng.uniform(0, 1, pits), rng.uniform(0.4, 1.6, pits)
        areas = 1 - size * depths / depths.max()
    elif feature.label == "dent":
        # A crease at each edge, and a floor between them that has hardly thinned.
        crease = min(0.2 * wavelength_m / length, 0.4)
        areas = 1 - size * np.array([1, 0.1, rng.uniform(0.5, 1)])
        widths = np.array([crease, 1 - 2 * crease, crease])
    front, back, through = _stack(areas, widths * length / widths.sum(), wavenumber)
    if feature.label == "dent":
        # The floor rings on between the creases.
        front = front / (1 - rng.uniform(0.1, 0.35) * np.exp(-2j * wavenumber * length))
    return Scatterer(front, back, through, flexural)


def _stack(
    areas: Floats, widths_m: Floats, wavenumber: Complexes
) -> tuple[Complexes, Complexes, Complexes]:
    """Multiplies the slices' transfer matrices."""
    a = d = np.ones_like(wavenumber)
    b = c = np.zeros_like(wavenumber)
    for area, width_m in zip(areas, widths_m, strict=True):
        cos, sin = np.cos(wavenumber * width_m), 1j * np.sin(wavenumber * width_m)
        a, b = a * cos + b * sin * area, a * sin / area + b * cos
        c, d = c * cos + d * sin * area, c * sin / area + d * cos
    to_middle = np.exp(1j * wavenumber * widths_m.sum()) / (a + b + c + d)
    return (a + b - c - d) * to_middle, (d + b - c - a) * to_middle, 2 * to_middle


def converted(
    it: Scatterer, pipe: Pipe, frequency_hz: Complexes, wavenumber: Complexes, distance_m: float
) -> Complexes:
    """The flexural modes that come back from this far, relative to the T(0,1) echo."""
    total = np.zeros_like(wavenumber)
    for order, strength in enumerate(it.flexural, 1):
        if strength:
            share = pipe.flexural_share(order, frequency_hz)
            # Below its cut-off a mode dies away, whichever root was taken.
            flexural = (wavenumber * share).real - 1j * np.abs((wavenumber * share).imag)
            total += strength * np.exp(-1j * (flexural - wavenumber) * distance_m)
    return total
