"""Reads separate damages, with their size and depth, off the map of wall loss."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from ...schema import Complexes, Floats
from .dishes import Dish, DishTable, transmission_through
from .image import Grid, distances_mm
from .inversion import WallLoss

_PIXELS_PER_WAVELENGTH = 12
_GAP_WAVELENGTHS = 0.4
# So little of the band enters a loss this near the limit that it looks like any deeper one.
_NEARLY = 0.85
# Below this width, a shallow loss scatters like a narrower, deeper one.
_NARROW_WAVELENGTHS = 1.0
_RIVAL_WIDTHS = np.geomspace(0.8, 3, 12)
_RIVAL_DEPTHS = np.geomspace(0.1, 1, 11)
_RIVAL_SHARE_OF_GAIN = 0.6
_RIVAL_PATHS = 130


@dataclass(frozen=True)
class Damage:
    centre_mm: complex
    diameter_mm: float
    """Of the circle with the same area as the outline at half depth."""
    span_mm: float
    """The outline's longest extent."""
    depth_mm: float
    depth_is_least: bool
    """It is too deep or too narrow for A1 to sound, and may be far deeper than `depth_mm`."""
    rim_mm: Complexes
    """Points on the outline."""

    def clearance_mm(self, ends_mm: Complexes) -> Floats:
        """How far each path passes outside the outline; negative for one that crosses."""
        starts_mm, stops_mm = ends_mm.T[..., None]
        aside_mm = ((self.rim_mm - starts_mm) * np.exp(-1j * np.angle(stops_mm - starts_mm))).imag
        beside_mm = np.maximum(aside_mm.min(axis=1), -aside_mm.max(axis=1))
        nearest_mm = distances_mm(ends_mm, self.rim_mm).min(axis=1)
        return np.asarray(np.where(nearest_mm < self.span_mm / 2, beside_mm, nearest_mm))


def _shutting_out_mm(fit: WallLoss) -> tuple[float, float]:
    """The losses that lift A1's cut-off to the bottom of the band in use, and to its top."""
    mode = fit.survey.mode
    bottom_mm, top_mm = mode.thickness_mm * (1 - mode.cutoff_hz / fit.survey.frequency_hz[[0, -1]])
    return float(bottom_mm), float(top_mm)


def _least_depth_mm(fit: WallLoss, own: list[Dish], centre_mm: complex, radius_mm: float) -> float:
    """Just short of the shallowest disc that would do nearly as well as these dishes.

    It is never more than shuts out the bottom of the band: from there on, a sloping or ragged side
    can turn the rest away, and the patch looks like a hole.
    """
    near = fit.survey.nearest(centre_mm, _RIVAL_PATHS)
    near = near.through(transmission_through(near, [it for it in fit.dishes if it not in own]))
    without, fitted = (near.costs(transmission_through(near, it)).sum() for it in ([], own))
    depths_mm = _RIVAL_DEPTHS * _shutting_out_mm(fit)[0]
    radii_mm = np.minimum(_RIVAL_WIDTHS * radius_mm, radius_mm + 2 * near.wavelength_mm)
    rivals = [Dish(0, radius, depth) for depth in depths_mm for radius in radii_mm]
    costs = DishTable(near, rivals).costs(near, centre_mm).reshape(len(depths_mm), -1).min(axis=1)
    will_do = without - costs > _RIVAL_SHARE_OF_GAIN * (without - fitted)
    return float(depths_mm[max(will_do.argmax() - 1, 0) if will_do.any() else -1])


def damages_in(fit: WallLoss) -> list[Damage]:
    """The greatest loss of metal first. Dishes that touch are one damage."""
    if not fit.dishes:
        return []
    wavelength_mm, limit_mm = fit.survey.wavelength_mm, _shutting_out_mm(fit)[1]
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

    damages, lost_mm3 = [], []
    for group in range(1, count + 1):
        own_mm = np.where(territory == group, loss_mm, 0)
        if not (deepest_mm := own_mm[groups == group].max()):
            continue
        depth_mm = float(min(np.percentile(own_mm[own_mm > deepest_mm / 2], 75), deepest_mm))
        pieces, _ = ndimage.label(own_mm > np.minimum(depth_mm, local_depth_mm) / 2)
        inside = np.isin(pieces, np.setdiff1d(pieces[groups == group], [0]))
        rim_mm = grid.places_mm[inside & ~ndimage.binary_erosion(inside)]
        centre_mm = complex(grid.places_mm[inside].mean())
        radius_mm = grid.pixel_mm * float(np.sqrt(inside.sum() / np.pi))
        lost_mm3.append(min(depth_mm, limit_mm) * radius_mm**2)
        is_narrow = 2 * radius_mm < _NARROW_WAVELENGTHS * wavelength_mm
        if depth_is_least := is_narrow or depth_mm >= _NEARLY * limit_mm:
            nearest_mm = outside_mm[:, groups == group].min(axis=1)
            own = [fit.dishes[index] for index in np.flatnonzero(nearest_mm < 0)]
            depth_mm = min(depth_mm, _least_depth_mm(fit, own, centre_mm, radius_mm))
        damages.append(
            Damage(
                centre_mm,
                diameter_mm=2 * radius_mm,
                span_mm=float(np.abs(rim_mm[:, None] - rim_mm).max()) + grid.pixel_mm,
                depth_mm=depth_mm,
                depth_is_least=depth_is_least,
                rim_mm=rim_mm,
            )
        )
    return [damages[index] for index in np.argsort(lost_mm3)[::-1]]
