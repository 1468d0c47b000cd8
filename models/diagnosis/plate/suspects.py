"""Which further paths a coarse look at a plate calls for.

Half of the paths give half of the evidence. So a place is suspect well short of what would make it
an indication, and the paths that were left out there are measured before it is judged.
"""

import numpy as np

from ...schema import Complexes, Flags, Floats
from .image import Grid, distances_mm, nearness

# In standard deviations. About a third of pristine plates have a suspect place.
_SUSPECT, _MOST_FROM_ONE_PATH = 3.1, 4.0
_LEAST_SCATTER_RAD = 0.05
# A small damage diffracts, and shows as much in the paths beside it as in those through it.
_REACH_WIDTHS = 3.5
_NEIGHBOURS = 4


def worth_measuring(
    left_out_mm: Complexes,
    measured_mm: Complexes,
    phase_rad: Floats,
    doubted: Flags,
    width_mm: float,
) -> Flags:
    """For each path that was left out. `phase_rad` and `doubted` describe the measured ones.

    A slight loss of wall shows only as an early phase, too small to tell in any one path.
    """
    if 2 * doubted.sum() > len(doubted):
        return np.ones(len(left_out_mm), bool)
    pixel_mm = max(width_mm / 2, np.abs(np.diff(measured_mm)).max() / 80)
    places_mm = Grid.around(np.r_[left_out_mm, measured_mm], pixel_mm).places_mm.ravel()
    near = nearness(measured_mm, places_mm, width_mm)
    wanted, rest = np.zeros(len(left_out_mm), bool), np.ones(len(measured_mm), bool)
    while (rest & ~doubted).any():
        earliness, weights = _earliness(phase_rad[rest], doubted[rest]), near[rest]
        suspicion = earliness @ weights / np.sqrt((weights**2).sum(axis=0) + 1)
        if suspicion.max() < _SUSPECT:
            break
        place_mm = places_mm[[suspicion.argmax()]]
        wanted |= distances_mm(left_out_mm, place_mm)[:, 0] < _REACH_WIDTHS * width_mm
        # Its paths would otherwise cast suspicion along their whole length.
        rest &= distances_mm(measured_mm, place_mm)[:, 0] >= _REACH_WIDTHS * width_mm
    for ends_mm in measured_mm[rest & doubted]:
        wanted[np.argsort(np.abs(left_out_mm - ends_mm).sum(axis=1))[:_NEIGHBOURS]] = True
    return wanted


def _earliness(phase_rad: Floats, doubted: Flags) -> Floats:
    """In standard deviations. A path in doubt counts for as much as one path can."""
    early_rad = phase_rad - np.median(phase_rad[~doubted])
    scatter_rad = max(1.48 * np.median(np.abs(early_rad[~doubted])), _LEAST_SCATTER_RAD)
    earliness = np.clip(early_rad / scatter_rad, -_MOST_FROM_ONE_PATH, _MOST_FROM_ONE_PATH)
    return np.where(doubted, _MOST_FROM_ONE_PATH, earliness)
