"""What the dishes leave unexplained, as free-form relief around them.

This is diffraction tomography in Rytov's approximation, on a lattice of Gaussian bumps. Since the
dishes have taken most of the phase, it works for deep damage too.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...physics.scattering import outgoing_wave
from ...schema import Complexes, Floats
from .dishes import Dish
from .survey import Survey

_PITCH_WAVELENGTHS = 0.65
_MARGIN_WAVELENGTHS = 1.6
_MOST_BUMPS = 260
_WIDTH_PITCHES = 0.65
# A bump's likely height, as a share of the nearest dish's depth and at most of the wall.
_LIKELY_OF_DEPTH, _LIKELY_OF_WALL = 0.15, 0.008


@dataclass(frozen=True)
class Relief:
    centres_mm: Complexes
    width_mm: float
    heights_mm: Floats
    transmission: Complexes
    gain: float
    """By how much it lowers the cost."""

    def loss_mm(self, places_mm: Complexes) -> Floats:
        """For places on a rectangular grid, as (y, x)."""
        along_x, along_y = (
            np.exp(-0.5 * (np.subtract.outer(axis, centres) / self.width_mm) ** 2)
            for axis, centres in (
                (places_mm[0].real, self.centres_mm.real),
                (places_mm[:, 0].imag, self.centres_mm.imag),
            )
        )
        return np.asarray((along_y * self.heights_mm) @ along_x.T)


def fit_relief(survey: Survey, dishes: Sequence[Dish]) -> Relief:
    """The survey's prediction already holds the dishes."""
    centres_mm, pitch_mm, depths_mm = _lattice(survey, dishes)
    width_mm = _WIDTH_PITCHES * pitch_mm
    likely_mm = np.minimum(_LIKELY_OF_DEPTH * depths_mm, _LIKELY_OF_WALL * survey.mode.thickness_mm)
    kernel = _kernel(survey, centres_mm, width_mm) * likely_mm.astype(np.float32)

    def transmission_of(values: Floats) -> Complexes:
        exponent = kernel.reshape(-1, len(values)) @ values.astype(np.complex64)
        return np.asarray(np.exp(exponent.reshape(kernel.shape[:2])))

    values, cost = survey.descend(
        transmission_of,
        lambda _, transmission: kernel * transmission[..., None],
        np.zeros(len(centres_mm)),
        steps=4,
        prior=1.0,
    )
    gain = float(survey.costs().sum() - cost)
    return Relief(centres_mm, width_mm, values * likely_mm, transmission_of(values), gain)


def _lattice(survey: Survey, dishes: Sequence[Dish]) -> tuple[Complexes, float, Floats]:
    middles_mm = np.array([dish.centre_mm for dish in dishes])
    reach_mm = np.array([it.reach_mm for it in dishes]) + _MARGIN_WAVELENGTHS * survey.wavelength_mm
    sparsest_mm = float(np.sqrt(np.pi * (reach_mm**2).sum() / _MOST_BUMPS))
    pitch_mm = max(_PITCH_WAVELENGTHS * survey.wavelength_mm, sparsest_mm)
    half = int((np.abs(middles_mm - middles_mm[0]) + reach_mm).max() / pitch_mm)
    steps = np.arange(-half, half + 1)
    places_mm = middles_mm[0] + pitch_mm * (steps + 1j * steps[:, None]).ravel()
    outside_mm = np.abs(places_mm[:, None] - middles_mm) - reach_mm
    kept = outside_mm.min(axis=1) < 0
    depths_mm = np.array([dish.depth_mm for dish in dishes])[outside_mm[kept].argmin(axis=1)]
    return places_mm[kept], pitch_mm, depths_mm


def _kernel(survey: Survey, centres_mm: Complexes, width_mm: float) -> Complexes:
    """The logarithm of the transmission per mm of each bump, as (path, frequency, bump)."""
    places_mm, starts, stops = survey.places
    offsets_mm = centres_mm - places_mm[:, None]
    distance_mm, k = np.maximum(np.abs(offsets_mm), width_mm), survey.wavenumber[:, None]
    waves = outgoing_wave(k * distance_mm[:, None]).astype(np.complex64)
    bending = np.abs((offsets_mm / distance_mm)[starts] + (offsets_mm / distance_mm)[stops]) ** 2
    # A smooth bump scatters only forwards.
    blur = np.minimum(bending[:, None] * (k * width_mm) ** 2 / 2, 30).astype(np.float32)
    little_mm = 1e-3 * survey.mode.thickness_mm
    contrast = survey.mode.thinned_wavenumber_squared(survey.frequency_hz, little_mm) - k.T**2
    strength = -0.5j * np.pi * width_mm**2 * contrast / little_mm / survey.direct
    kernel = waves[starts] * waves[stops] * np.exp(-blur)
    return np.asarray(kernel * strength.astype(np.complex64)[..., None])
