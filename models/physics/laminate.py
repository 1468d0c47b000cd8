"""Flexural (A0) waves in a thin composite laminate."""

import numpy as np
from numpy.typing import ArrayLike
from pydantic import PositiveFloat

from ..schema import Floats, Schema


class Laminate(Schema):
    """Averaged over directions. The default speeds carry A0 near 1284 m/s at 40 kHz in 2 mm."""

    thickness_mm: PositiveFloat
    """Of the whole laminate."""
    size_mm: tuple[PositiveFloat, PositiveFloat]
    """Along x and y. The origin is a corner."""
    extensional_m_per_s: PositiveFloat = 5600.0
    """The speed of S0 at low frequency, which sets the bending stiffness."""
    shear_m_per_s: PositiveFloat = 1285.0
    """The speed of shear through the thickness, which A0 tends to at high frequency."""

    def wavenumber_per_mm(
        self, frequency_hz: ArrayLike, bending: ArrayLike = 1.0, shear: ArrayLike = 1.0
    ) -> Floats:
        """Of a plate that bends and shears. `bending` and `shear` multiply the two speeds."""
        omega = 2 * np.pi * np.asarray(frequency_hz)
        stiffness_m2_per_s = self.extensional_m_per_s * self.thickness_mm / 1000 / np.sqrt(12)
        sheared = (omega / np.multiply(shear, self.shear_m_per_s)) ** 2 / 2
        bent = omega / np.multiply(bending, stiffness_m2_per_s)
        return np.asarray(np.sqrt(sheared + np.sqrt(sheared**2 + bent**2)) / 1000)

    def group_mm_per_s(self, frequency_hz: ArrayLike) -> Floats:
        below, above = (self.wavenumber_per_mm(np.add(frequency_hz, hz)) for hz in (-1, 1))
        return np.asarray(4 * np.pi / (above - below))
