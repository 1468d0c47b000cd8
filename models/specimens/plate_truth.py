"""What a simulated plate is really like."""

import math

from pydantic import Field, NonNegativeFloat, PositiveFloat

from ..physics.geometry import distance_to_segment_mm
from ..schema import Point, Schema


class Thinning(Schema):
    """A flat-bottomed circular loss of wall."""

    x_mm: float
    y_mm: float
    diameter_mm: PositiveFloat
    depth_mm: PositiveFloat

    def covers(self, point_mm: Point) -> bool:
        return math.dist(point_mm, (self.x_mm, self.y_mm)) <= self.diameter_mm / 2

    def crossed_by(self, start_mm: Point, end_mm: Point) -> bool:
        distance_mm = distance_to_segment_mm(self.x_mm, self.y_mm, start_mm, end_mm)
        return bool(distance_mm < self.diameter_mm / 2)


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
