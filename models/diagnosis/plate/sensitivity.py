"""How small a damage a scan could have seen, given its own paths and their scatter."""

from dataclasses import dataclass, replace

import numpy as np

from ...schema import Complexes, Flags, Floats
from .dishes import Dish, DishTable
from .inputs import unit
from .inversion import LEAST_GAIN
from .survey import Survey

# In thicknesses of the wall.
_PATCH_DIAMETER = 100 / 9
_PIT_DEPTH = 0.45
_PATCH_DEPTHS = np.geomspace(0.005, _PIT_DEPTH, 27)
_PIT_DIAMETERS = np.geomspace(2, 16, 16)
_PATHS = 130
# Noise takes from a gain as often as it adds to it.
_MARGIN = 2.0
# Beside the lines the search can pass over a faint patch.
_DEPTH_ALLOWANCE = 1.3
# The fit gets less from what a hole scatters at wide angles than the series promises.
_PIT_ALLOWANCE = 1.5


@dataclass(frozen=True)
class Sensitivity:
    """What would be found at every place, as would all that is larger. None if nothing is."""

    patch_diameter_mm: float
    patch_depth_mm: float | None
    pit_diameter_mm: float | None
    """Of a hole, or a pit too deep for A1 to enter."""


def sensitivity_of(survey: Survey, places_mm: Complexes) -> Sensitivity:
    wall_mm = survey.mode.thickness_mm
    diameter_mm = _PATCH_DIAMETER * wall_mm
    depths_mm, diameters_mm = _PATCH_DEPTHS * wall_mm, _PIT_DIAMETERS * wall_mm
    patches = [Dish(0, diameter_mm / 2, it) for it in depths_mm]
    table = DishTable(
        survey, patches + [Dish(0, it / 2, _PIT_DEPTH * wall_mm) for it in diameters_mm]
    )

    pristine = replace(survey, measured=unit(survey.expected))
    costs = np.array([table.costs(pristine.nearest(it, _PATHS), it) for it in places_mm])
    patch_seen, pit_seen = np.split(costs.min(axis=0) > _MARGIN * LEAST_GAIN, [len(patches)])
    pit_mm = _least(_PIT_ALLOWANCE * diameters_mm, pit_seen)
    depth_mm = _least(_DEPTH_ALLOWANCE * depths_mm, patch_seen) if pit_mm else None
    # A patch that is deep enough is a hole.
    return Sensitivity(round(max(diameter_mm, pit_mm or 0), 1), depth_mm, pit_mm)


def _least(sizes_mm: Floats, seen: Flags) -> float | None:
    with_all_above = np.logical_and.accumulate(seen[::-1])[::-1]
    return float(sizes_mm[with_all_above][0]) if with_all_above.any() else None
