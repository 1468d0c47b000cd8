"""What a simulated plate is really like."""

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat

from ..physics.geometry import distance_to_segment_mm
from ..schema import Floats, Point, Schema

_LOBES = np.arange(2, 6)


class Thinning(Schema):
    """A local loss of wall: a flat-bottomed disc, unless it has a slope or is irregular."""

    x_mm: float
    y_mm: float
    diameter_mm: PositiveFloat
    """Of the circle with the same area as the outline at half depth."""
    depth_mm: PositiveFloat
    slope: float = Field(0, ge=0, le=1)
    """The share of the radius, on each side of the outline, over which the wall slopes."""
    irregularity: float = Field(0, ge=0, le=0.3)
    """How far the outline strays from a circle, RMS, as a share of the radius."""
    outline_seed: NonNegativeInt = 0
    """Chooses the irregular outline."""

    @property
    def is_disc(self) -> bool:
        return not (self.slope or self.irregularity)

    @property
    def reach_mm(self) -> float:
        """The radius of the circle that holds all of it."""
        return float(self._outline_mm(np.linspace(0, 2 * np.pi, 90)).max()) * (1 + self.slope)

    def loss_mm(self, x_mm: ArrayLike, y_mm: ArrayLike) -> Floats:
        offset = np.subtract(x_mm, self.x_mm) + 1j * np.subtract(y_mm, self.y_mm)
        inside = 1 - np.abs(offset) / self._outline_mm(np.angle(offset))
        return np.asarray(self.depth_mm * np.clip(0.5 + inside / max(2 * self.slope, 1e-9), 0, 1))

    def covers(self, point_mm: Point) -> bool:
        return bool(np.hypot(point_mm[0] - self.x_mm, point_mm[1] - self.y_mm) <= self.reach_mm)

    def crossed_by(self, start_mm: Point, end_mm: Point) -> bool:
        if self.irregularity:
            losses_mm = self.loss_mm(*np.linspace(start_mm, end_mm, 400).T)
            return bool(losses_mm.max() > self.depth_mm / 2)
        distance_mm = distance_to_segment_mm(self.x_mm, self.y_mm, start_mm, end_mm)
        return bool(distance_mm < self.diameter_mm / 2)

    def _outline_mm(self, bearing_rad: Floats) -> Floats:
        if not self.irregularity:
            return np.full_like(bearing_rad, self.diameter_mm / 2)
        real, imaginary = np.random.default_rng(self.outline_seed).normal(size=(2, len(_LOBES)))
        lobes = (real + 1j * imaginary) / _LOBES
        lobes *= self.irregularity * np.sqrt(2) / np.linalg.norm(lobes)
        waviness = (np.exp(1j * np.multiply.outer(bearing_rad, _LOBES)) @ lobes).real
        return np.asarray(self.diameter_mm / 2 * (1 + waviness) / np.hypot(1, self.irregularity))


class PlateTruth(Schema):
    damages: tuple[Thinning, ...] = ()
    thickness_mm: PositiveFloat | None = None
    """The real thickness, where it is not the nominal one."""
    temperature_c: float = 20.0
    edge_reflection: float = Field(0.15, ge=0, le=1)
    """Amplitude of an edge echo, relative to a wave that travelled as far."""
    coupling_spread: NonNegativeFloat = 0.22
    """Standard deviation of the logarithm of the probe's coupling, from placing to placing."""
    placement_error_mm: NonNegativeFloat = 0.3
    """Error in a path's length, RMS."""
    couplant_delay_s: NonNegativeFloat = 15e-9
    """Variation of the delay in the couplant, RMS."""
    probe_phase_rad: float = 0.7
    """The phase that the probe and its amplifier add; analysis has to find it out."""
