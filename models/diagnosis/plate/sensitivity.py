"""How small a damage a scan could have seen, given its own paths and their scatter."""

from dataclasses import dataclass, replace

import numpy as np

from .dishes import Dish, DishTable
from .image import Grid
from .inputs import unit
from .inversion import LEAST_GAIN
from .survey import Survey

# In thicknesses of the wall.
_PATCH_DIAMETER = 100 / 9
_PATCH_DEPTHS = np.geomspace(0.005, 0.16, 21)
_PIT_DEPTH = 0.45
_PIT_DIAMETERS = np.geomspace(2, 16, 16)
_PLACES_ACROSS = 5
_PATHS = 130
_SHARE_OF_PLACES = 0.9
# Noise takes from a gain as often as it adds to it.
_MARGIN = 2.0


@dataclass(frozen=True)
class Sensitivity:
    """What would be found at nine places in ten between the lines. None where nothing tried is."""

    patch_diameter_mm: float
    patch_depth_mm: float | None
    pit_diameter_mm: float | None
    """Of a hole, or a pit too deep for A1 to enter."""


def sensitivity_of(survey: Survey) -> Sensitivity:
    wall_mm = survey.mode.thickness_mm
    diameter_mm = float(round(_PATCH_DIAMETER * wall_mm, 1))
    depths_mm, diameters_mm = _PATCH_DEPTHS * wall_mm, _PIT_DIAMETERS * wall_mm
    patches = [Dish(0, diameter_mm / 2, it) for it in depths_mm]
    table = DishTable(
        survey, patches + [Dish(0, it / 2, _PIT_DEPTH * wall_mm) for it in diameters_mm]
    )

    span_mm = max(np.ptp(survey.ends_mm.real), np.ptp(survey.ends_mm.imag))
    # An odd pitch, so that the places do not all lie alike among the paths.
    grid = Grid.around(survey.ends_mm, span_mm / (_PLACES_ACROSS - 0.3))
    pristine = replace(survey, measured=unit(survey.expected))
    places_mm = grid.places_mm[grid.between(survey.ends_mm, spare_mm=0)]
    gains = np.array([table.costs(pristine.nearest(it, _PATHS), it) for it in places_mm])
    seen = (gains > _MARGIN * LEAST_GAIN).mean(axis=0) >= _SHARE_OF_PLACES
    depth_mm, pit_mm = (
        float(sizes_mm[found.argmax()]) if found.any() else None
        for sizes_mm, found in zip(
            (depths_mm, diameters_mm), np.split(seen, [len(patches)]), strict=True
        )
    )
    return Sensitivity(diameter_mm, depth_mm, pit_mm)
