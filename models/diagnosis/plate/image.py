"""The paper's damage image (its equation 15), and how much of the plate the paths cover."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...physics.geometry import distance_to_segment_mm
from ...schema import Floats, Point

Segment = tuple[Point, Point]

# The paper's equation has no length scale. This is half the usual pitch of a scan.
PATH_WIDTH_MM = 10.0
_PIXELS = 161


@dataclass(frozen=True)
class Grid:
    x_mm: Floats
    y_mm: Floats

    @classmethod
    def around(cls, paths: Sequence[Segment]) -> "Grid":
        ends_mm = np.reshape(paths, (-1, 2))
        return cls(*np.linspace(ends_mm.min(axis=0), ends_mm.max(axis=0), _PIXELS).T)

    def distance_mm(self, path: Segment) -> Floats:
        return distance_to_segment_mm(self.x_mm, self.y_mm[:, None], *path)

    def peak_mm(self, image: Floats) -> Point:
        row, column = np.unravel_index(np.argmax(image), image.shape)
        return float(self.x_mm[column]), float(self.y_mm[row])


def damage_image(grid: Grid, damaged: Sequence[Segment]) -> Floats:
    """Roughly how many damaged paths pass through each pixel, as (y, x)."""
    image = np.zeros((len(grid.y_mm), len(grid.x_mm)))
    for path in damaged:
        image += np.exp(-((grid.distance_mm(path) / PATH_WIDTH_MM) ** 2))
    return image


def coverage(grid: Grid, judged: Sequence[Segment]) -> float:
    """The share of the grid that lies within a path's width of a judged path."""
    coarse = Grid(grid.x_mm[::4], grid.y_mm[::4])
    seen = np.zeros((len(coarse.y_mm), len(coarse.x_mm)), bool)
    for path in judged:
        seen |= coarse.distance_mm(path) <= PATH_WIDTH_MM
    return float(seen.mean())
