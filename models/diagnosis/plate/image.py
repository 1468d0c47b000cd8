"""Pictures drawn from straight paths: the paper's equation 15."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from ...schema import Complexes, Floats

_VALUES_AT_ONCE = 2**18


@dataclass(frozen=True)
class Grid:
    """Square pixels. Places are x + iy in mm, and a path is its two ends."""

    x_mm: Floats
    y_mm: Floats

    @classmethod
    def around(cls, places_mm: Complexes, pixel_mm: float, margin_mm: float = 0) -> Self:
        def axis(values_mm: Floats) -> Floats:
            low_mm, high_mm = values_mm.min() - margin_mm, values_mm.max() + margin_mm
            half = max(np.ceil((high_mm - low_mm) / 2 / pixel_mm), 1)
            return np.asarray((low_mm + high_mm) / 2 + pixel_mm * np.arange(-half, half + 1))

        return cls(axis(places_mm.real), axis(places_mm.imag))

    @property
    def pixel_mm(self) -> float:
        return float(self.x_mm[1] - self.x_mm[0])

    @cached_property
    def places_mm(self) -> Complexes:
        return np.asarray(self.x_mm + 1j * self.y_mm[:, None])

    def path_image(self, ends_mm: Complexes, width_mm: float) -> Floats:
        """Equation 15 with a length scale: roughly how many of the paths pass each pixel."""
        image = np.zeros(self.places_mm.size)
        for some in np.array_split(ends_mm, 1 + len(ends_mm) * image.size // _VALUES_AT_ONCE):
            image += nearness(some, self.places_mm.ravel(), width_mm).sum(axis=0)
        return image.reshape(self.places_mm.shape)


def distances_mm(ends_mm: Complexes, places_mm: Complexes) -> Floats:
    """From each path to each place."""
    starts_mm, stops_mm = ends_mm.astype(np.complex64).T[..., None]
    lengths_mm = np.abs(stops_mm - starts_mm)
    turned = (places_mm.astype(np.complex64) - starts_mm) * (lengths_mm / (stops_mm - starts_mm))
    beyond_mm = turned.real - np.clip(turned.real, 0, lengths_mm)
    return np.asarray(np.sqrt(beyond_mm**2 + turned.imag**2))


def nearness(ends_mm: Complexes, places_mm: Complexes, width_mm: float) -> Floats:
    return np.exp(-np.minimum((distances_mm(ends_mm, places_mm) / width_mm) ** 2, 30))
