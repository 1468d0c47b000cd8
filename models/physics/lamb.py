"""Rayleigh-Lamb dispersion of a free isotropic plate.

At a fixed wavenumber the modes' frequencies are the eigenvalues of a small symmetric matrix
(Legendre polynomials through the thickness). Unlike a search for roots of the characteristic
equation, that cannot skip or swap a mode where two curves nearly touch.

Inside, everything is dimensionless: K = k b and W = omega b / cT, with b half the thickness.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.polynomial import legendre
from numpy.typing import ArrayLike

from ..schema import Floats
from .materials import Material

_POLYNOMIALS = 32
_WAVENUMBERS = np.geomspace(0.02, 60, 240)


class _Cubics:
    """Through given values and slopes; NaN outside them.

    Importing scipy's own would add a quarter of a second to the start of every scan.
    """

    def __init__(self, x: Floats, y: Floats, slopes: Floats) -> None:
        self.x, self.first_slope = x, slopes[0]
        widths = np.diff(x)
        chords = np.diff(y) / widths
        bends = (slopes[:-1] + slopes[1:] - 2 * chords) / widths
        pieces = [
            x[:-1],
            y[:-1],
            slopes[:-1],
            (chords - slopes[:-1]) / widths - bends,
            bends / widths,
        ]
        self._pieces = np.pad(pieces, ((0, 0), (1, 1)), constant_values=np.nan)

    def __call__(self, x: Floats) -> Floats:
        start, a, b, c, d = self._pieces[:, self.x.searchsorted(x, "right")]
        past = x - start
        return np.asarray(a + past * (b + past * (c + past * d)))

    def slope(self, x: Floats) -> Floats:
        start, _, b, c, d = self._pieces[:, self.x.searchsorted(x, "right")]
        past = x - start
        return np.asarray(b + past * (2 * c + 3 * past * d))


@dataclass(frozen=True)
class LambMode:
    """A mode such as "A1", on its forward-travelling branch. Velocities are NaN below cut-off."""

    name: str
    material: Material
    thickness_mm: float

    @property
    def cutoff_hz(self) -> float:
        """The lowest frequency that travels: for S1 that is its zero-group-velocity point."""
        return float(self._curve.x[0] / self._seconds)

    def wavenumber_squared(self, frequency_hz: ArrayLike) -> Floats:
        """In (rad/mm)^2. Continued below cut-off, where it is negative and the mode decays."""
        w = np.asarray(frequency_hz, float) * self._seconds
        curve = self._curve
        first = curve.x[0]
        squared = curve(np.maximum(w, first))
        if first > 0:
            squared = squared + curve.first_slope * np.minimum(w**2 - first**2, 0) / (2 * first)
        return np.asarray(squared / (self.thickness_mm / 2) ** 2)

    def thinned_wavenumber_squared(self, frequency_hz: ArrayLike, loss_mm: ArrayLike) -> Floats:
        """The same where the wall is thinner by `loss_mm`. The arguments broadcast."""
        left = 1 - np.divide(loss_mm, self.thickness_mm)
        return np.asarray(self.wavenumber_squared(left * frequency_hz) / left**2)

    def wavenumber(self, frequency_hz: ArrayLike) -> Floats:
        """In rad/mm; zero below cut-off."""
        return np.sqrt(np.maximum(self.wavenumber_squared(frequency_hz), 0))

    def phase_velocity_m_per_s(self, frequency_hz: ArrayLike) -> Floats:
        w = self._travelling(frequency_hz)
        return np.asarray(self.material.shear_m_per_s * w / np.sqrt(self._curve(w)))

    def group_velocity_m_per_s(self, frequency_hz: ArrayLike) -> Floats:
        w = self._travelling(frequency_hz)
        slope = 2 * np.sqrt(self._curve(w)) / self._curve.slope(w)
        return np.asarray(self.material.shear_m_per_s * slope)

    def _travelling(self, frequency_hz: ArrayLike) -> Floats:
        w = np.asarray(frequency_hz, float) * self._seconds
        return np.where(w > self._curve.x[0], w, np.nan)

    @property
    def _seconds(self) -> float:
        return np.pi * self.thickness_mm * 1e-3 / self.material.shear_m_per_s

    @property
    def _curve(self) -> _Cubics:
        ratio = self.material.longitudinal_m_per_s / self.material.shear_m_per_s
        return _branch(round(ratio, 9), {"S": True, "A": False}[self.name[0]], int(self.name[1:]))


@lru_cache(maxsize=256)
def _branch(velocity_ratio: float, symmetric: bool, order: int) -> _Cubics:
    """K^2 over W, which unlike K stays smooth through a cut-off."""
    frequencies, slopes = _family(velocity_ratio, symmetric)
    w, slope = frequencies[:, order], slopes[:, order]
    forward = slice(np.flatnonzero(slope <= 0).max(initial=-1) + 1, None)
    k, w, slope = _WAVENUMBERS[forward], w[forward], slope[forward]
    squared, rise = k**2, 2 * k / slope
    if order == 0:
        w, squared, rise = np.r_[0, w], np.r_[0, squared], np.r_[0 if symmetric else rise[0], rise]
    return _Cubics(w, squared, rise)


@lru_cache(maxsize=64)
def _family(velocity_ratio: float, symmetric: bool) -> tuple[Floats, Floats]:
    """W and dW/dK of every mode of one symmetry, as (wavenumber, order) arrays."""
    norms = np.sqrt(np.arange(_POLYNOMIALS) + 0.5)
    derivative = np.vstack([legendre.legder(np.diag(norms)), np.zeros(_POLYNOMIALS)])
    derivative /= norms[:, None]
    bending = derivative.T @ derivative
    axial_modulus = velocity_ratio**2
    coupling = derivative.T - (axial_modulus - 2) * derivative

    even, odd = slice(0, None, 2), slice(1, None, 2)
    along, across = (even, odd) if symmetric else (odd, even)
    zero, one = np.zeros((_POLYNOMIALS // 2,) * 2), np.eye(_POLYNOMIALS // 2)
    constant = np.block(
        [[bending[along, along], zero], [zero, axial_modulus * bending[across, across]]]
    )
    linear = np.block([[zero, coupling[along, across]], [coupling[along, across].T, zero]])
    quadratic = np.block([[axial_modulus * one, zero], [zero, one]])

    k = _WAVENUMBERS[:, None, None]
    squares, shapes = np.linalg.eigh(constant + k * linear + k**2 * quadratic)
    w = np.sqrt(squares)
    return w, (shapes * ((linear + 2 * k * quadratic) @ shapes)).sum(axis=1) / (2 * w)
