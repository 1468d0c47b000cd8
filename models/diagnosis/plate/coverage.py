"""Where a scan looks: inside its lines, and near a path that was judged."""

from dataclasses import dataclass

import numpy as np

from ...physics.geometry import is_between
from ...schema import Complexes, Flags, Floats
from .image import Grid

COVERED = float(np.exp(-1))
"""The least of `Coverage.paths_near` that counts: its value one width away from a lone path."""

_PIXELS_ACROSS = 80
_PLACES = 100


@dataclass(frozen=True)
class Coverage:
    """It stops a width short of the lines, where the paths have not yet fanned out."""

    lines_mm: Complexes
    """Every position of the laser and the probe."""
    judged_mm: Complexes
    """As (path, end)."""
    width_mm: float

    def grid(self, pixels_across: int = _PIXELS_ACROSS) -> Grid:
        span_mm = max(np.ptp(self.lines_mm.real), np.ptp(self.lines_mm.imag))
        return Grid.around(self.lines_mm, span_mm / pixels_across)

    def paths_near(self, grid: Grid) -> Floats:
        return grid.path_image(self.judged_mm, self.width_mm) * self._inside(grid)

    def percent(self) -> float:
        """Of what the layout would cover if its paths were dense."""
        grid = self.grid()
        covered = self.paths_near(grid)[self._inside(grid)] >= COVERED
        return 100 * float(covered.mean()) if covered.size else 0.0

    def trial_places_mm(self) -> Complexes:
        """A sample of the covered places, out to their rim, and mostly where paths are fewest."""
        grid = self.grid()
        paths = grid.path_image(self.judged_mm, self.width_mm)
        covered = (paths >= COVERED) & self._inside(grid, grid.pixel_mm / 2)
        weakest_first = grid.places_mm[covered][np.argsort(paths[covered], kind="stable")]
        ranks = np.linspace(0, 1, _PLACES) ** 3 * (len(weakest_first) - 1)
        return np.asarray(weakest_first[np.unique(ranks.astype(int))])

    def _inside(self, grid: Grid, spare_mm: float = 0) -> Flags:
        return is_between(grid.places_mm, self.lines_mm, self.width_mm - spare_mm)
