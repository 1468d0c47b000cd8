"""Distances in the plane of a plate."""

import numpy as np
from numpy.typing import ArrayLike

from ..schema import Complexes, Flags, Floats, Point


def distance_to_segment_mm(
    x_mm: ArrayLike, y_mm: ArrayLike, start_mm: Point, end_mm: Point
) -> Floats:
    x, y = np.subtract(x_mm, start_mm[0]), np.subtract(y_mm, start_mm[1])
    run, rise = end_mm[0] - start_mm[0], end_mm[1] - start_mm[1]
    along = np.clip((x * run + y * rise) / (run**2 + rise**2), 0, 1)
    return np.asarray(np.sqrt((x - along * run) ** 2 + (y - along * rise) ** 2))


def is_between(places_mm: Complexes, corners_mm: Complexes, inset_mm: float) -> Flags:
    """Which places, as x + iy, lie at least that far inside the corners' convex hull."""
    turns = np.exp(2j * np.pi * np.arange(48) / 48)
    limits_mm = np.multiply.outer(corners_mm.ravel(), turns).real.max(axis=0) - inset_mm
    return np.asarray((np.multiply.outer(places_mm, turns).real <= limits_mm).all(axis=-1))
