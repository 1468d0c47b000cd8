"""Reads separate damages, with their size and depth, off the map of wall loss."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from ...schema import Complexes, Floats
from .image import Grid, distances_mm
from .inversion import WallLoss

_PIXELS_PER_WAVELENGTH = 12
_GAP_WAVELENGTHS = 0.4
# So little of the band enters a loss this near the limit that it looks like any deeper one.
_NEARLY = 0.85


@dataclass(frozen=True)
class Damage:
    centre_mm: complex
    diameter_mm: float
    """Of the circle with the same area as the outline at half depth."""
    span_mm: float
    """The outline's longest extent."""
    depth_mm: float
    past_cutoff: bool
    """A1 cannot enter it, so it is at least `depth_mm` deep."""
    rim_mm: Complexes
    """Points on the outline."""

    def clearance_mm(self, ends_mm: Complexes) -> Floats:
        """How far each path passes outside the outline; negative for one that crosses."""
        starts_mm, stops_mm = ends_mm.T[..., None]
        aside_mm = ((self.rim_mm - starts_mm) * np.exp(-1j * np.angle(stops_mm - starts_mm))).imag
        beside_mm = np.maximum(aside_mm.min(axis=1), -aside_mm.max(axis=1))
        nearest_mm = distances_mm(ends_mm, self.rim_mm).min(axis=1)
        return np.asarray(np.where(nearest_mm < self.span_mm / 2, beside_mm, nearest_mm))


def _deepest_measurable_mm(fit: WallLoss) -> float:
    """The loss that lifts A1's cut-off to the top of the band."""
    mode = fit.survey.mode
    return float(mode.thickness_mm * (1 - mode.cutoff_hz / fit.survey.frequency_hz[-1]))


def damages_in(fit: WallLoss) -> list[Damage]:
    """The greatest loss of metal first. Dishes that touch are one damage."""
    if not fit.dishes:
        return []
    wavelength_mm, limit_mm = fit.survey.wavelength_mm, _deepest_measurable_mm(fit)
    grid = Grid.around(
        np.array([dish.centre_mm for dish in fit.dishes]),
        wavelength_mm / _PIXELS_PER_WAVELENGTH,
        max(dish.reach_mm for dish in fit.dishes) + 2 * wavelength_mm,
    )
    loss_mm = fit.map_mm(grid)
    outside_mm = np.array(
        [np.abs(grid.places_mm - it.centre_mm) - it.reach_mm for it in fit.dishes]
    )
    groups, count = ndimage.label(outside_mm.min(axis=0) < _GAP_WAVELENGTHS * wavelength_mm)
    nearest = ndimage.distance_transform_edt(
        groups == 0, return_distances=False, return_indices=True
    )
    territory = groups[tuple(nearest)]
    # Where a shallow loss adjoins a deep one, each has its outline at half its own depth.
    local_depth_mm = np.full(loss_mm.shape, np.inf)
    for dish in sorted(fit.dishes, key=lambda it: -it.depth_mm)[1:]:
        local_depth_mm[np.abs(grid.places_mm - dish.centre_mm) < dish.radius_mm] = dish.depth_mm

    damages = []
    for group in range(1, count + 1):
        own_mm = np.where(territory == group, loss_mm, 0)
        if not (deepest_mm := own_mm[groups == group].max()):
            continue
        depth_mm = float(min(np.percentile(own_mm[own_mm > deepest_mm / 2], 75), deepest_mm))
        pieces, _ = ndimage.label(own_mm > np.minimum(depth_mm, local_depth_mm) / 2)
        inside = np.isin(pieces, np.setdiff1d(pieces[groups == group], [0]))
        rim_mm = grid.places_mm[inside & ~ndimage.binary_erosion(inside)]
        centre_mm = complex(grid.places_mm[inside].mean())
        damages.append(
            Damage(
                centre_mm,
                diameter_mm=2 * grid.pixel_mm * float(np.sqrt(inside.sum() / np.pi)),
                span_mm=float(np.abs(rim_mm[:, None] - rim_mm).max()) + grid.pixel_mm,
                depth_mm=min(depth_mm, limit_mm),
                past_cutoff=depth_mm >= _NEARLY * limit_mm,
                rim_mm=rim_mm,
            )
        )
    return sorted(damages, key=lambda it: -it.depth_mm * it.diameter_mm**2)
