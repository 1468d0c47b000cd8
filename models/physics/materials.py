"""Isotropic materials."""

from typing import Self

from pydantic import PositiveFloat, model_validator

from ..schema import Schema

REFERENCE_TEMPERATURE_C = 20.0


class Material(Schema):
    longitudinal_m_per_s: PositiveFloat
    """Bulk longitudinal velocity at 20 C."""
    shear_m_per_s: PositiveFloat
    """Bulk shear velocity at 20 C."""
    longitudinal_change_per_c: float = -1.6e-4
    """Relative change of the longitudinal velocity per degree. The default is aluminium's."""
    shear_change_per_c: float = -2.5e-4
    """Relative change of the shear velocity per degree. The default is aluminium's."""

    @model_validator(mode="after")
    def _is_a_solid(self) -> Self:
        if self.longitudinal_m_per_s**2 <= 4 / 3 * self.shear_m_per_s**2:
            raise ValueError(
                "no solid has these velocities: the longitudinal one must be over 1.16 times "
                "the shear one; are they swapped?"
            )
        return self

    def at(self, temperature_c: float) -> Self:
        warming_c = temperature_c - REFERENCE_TEMPERATURE_C
        longitudinal = self.longitudinal_m_per_s * (1 + self.longitudinal_change_per_c * warming_c)
        shear = self.shear_m_per_s * (1 + self.shear_change_per_c * warming_c)
        return self.model_copy(
            update={"longitudinal_m_per_s": longitudinal, "shear_m_per_s": shear}
        )
