"""Distances in the plane of a plate."""

import numpy as np
from numpy.typing import ArrayLike

from ..schema import Floats, Point


def distance_to_segment_mm(
    x_mm: ArrayLike, y_mm: ArrayLike, start_mm: Point, end_mm: Point
) -> Floats:
    x, y = np.subtract(x_mm, start_mm[0]), np.subtract(y_mm, start_mm[1])
    run, rise = end_mm[0] - start_mm[0], end_mm[1] - start_mm[1]
    along = np.clip((x * run + y * rise) / (run**2 + rise**2), 0, 1)
    return np.asarray(np.sqrt((x - along * run) ** 2 + (y - along * rise) ** 2))
