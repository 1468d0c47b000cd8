"""The torsional mode T(0,1) of a pipe, and the modes that limit its use."""

import math
from typing import Self

import numpy as np
from pydantic import PositiveFloat, model_validator

from ..schema import Complexes, Floats, Schema
from .materials import Material

NEPERS_PER_DB = math.log(10) / 20


class Pipe(Schema):
    material: Material
    """T(0,1) travels at the shear velocity, at every frequency."""
    outer_diameter_mm: PositiveFloat
    """Of the bare pipe."""
    wall_mm: PositiveFloat
    """The nominal wall thickness."""
    attenuation_db_per_m: float = 0.1
    """For each metre travelled, so an echo loses twice this for each metre of distance."""

    @model_validator(mode="after")
    def _is_a_pipe(self) -> Self:
        if self.wall_mm >= self.outer_diameter_mm / 2:
            raise ValueError("`wall_mm` must be under half of `outer_diameter_mm`")
        if not 0.005 <= self.attenuation_db_per_m <= 20:
            raise ValueError("give `attenuation_db_per_m` from 0.005 to 20; bare steel has 0.1")
        return self

    @property
    def circumference_m(self) -> float:
        return math.pi * (self.outer_diameter_mm - self.wall_mm) / 1000

    @property
    def second_mode_hz(self) -> float:
        """T(0,2) starts here in a thin wall, and a little higher in a thick one."""
        return self.material.shear_m_per_s / (2 * self.wall_mm / 1000)

    def flexural_share(self, order: int, frequency_hz: Floats | Complexes) -> Complexes:
        """F(order,2)'s wavenumber, and its group velocity, as a share of T(0,1)'s.

        The wall is taken as a flat strip, in which the mode is a shear wave on a helix.
        """
        cutoff_hz = order * self.material.shear_m_per_s / self.circumference_m
        return np.asarray(np.sqrt(1 - (cutoff_hz / (frequency_hz + 0j)) ** 2))
