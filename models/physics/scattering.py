"""Diffraction of one mode by a circular patch of another thickness (2-D Helmholtz, exact series).

Time goes as exp(+i omega t), as in numpy's FFT, so outgoing waves are Hankel functions of the
second kind.
"""

import math

import numpy as np
from scipy import special

from ..schema import Complexes, Floats, Point


def outgoing_wave(phase_rad: Floats) -> Complexes:
    """The field of a point source, `phase_rad` = k r away."""
    return np.asarray(special.j0(phase_rad) - 1j * special.y0(phase_rad))


class Disc:
    """`outside` is the plate's wavenumber per frequency; `inside_squared` may be negative."""

    def __init__(
        self, centre_mm: Point, radius_mm: float, outside: Floats, inside_squared: Floats
    ) -> None:
        self._centre_mm = centre_mm
        self._outside = outside
        size = outside * radius_mm
        self._orders = np.arange(int(size.max() + 4 * size.max() ** (1 / 3)) + 6)
        self._needed = self._orders[:, None] <= size + 4 * size ** (1 / 3) + 5
        self._waves_at: dict[Point, Complexes] = {}

        count = len(self._orders)
        inner = _bessel_ratios(inside_squared, radius_mm, count)
        outer = _bessel_ratios(outside**2, radius_mm, count)
        with np.errstate(all="ignore"):  # orders that overflow are not needed
            hankel = _hankels(size, count + 1)
            bessel = 2 / (np.pi * radius_mm) / (outside * hankel[1:] - outer * hankel[:-1]).imag
            response = bessel * (outer - inner) / (inner * hankel[:-1] - outside * hankel[1:])
        self._response = np.where(self._needed, response, 0)
        self._response[1:] *= 2

    def transmission(self, source_mm: Point, receiver_mm: Point) -> Complexes:
        """The field with the disc over the field without it. Both points lie outside the disc."""
        angle_rad = self._bearing_rad(receiver_mm) - self._bearing_rad(source_mm)
        harmonics = self._response * self._waves(source_mm) * self._waves(receiver_mm)
        scattered = np.cos(self._orders * angle_rad) @ harmonics
        direct = outgoing_wave(self._outside * math.dist(source_mm, receiver_mm))
        return np.asarray(1 + scattered / direct)

    def _bearing_rad(self, point_mm: Point) -> float:
        return math.atan2(point_mm[1] - self._centre_mm[1], point_mm[0] - self._centre_mm[0])

    def _waves(self, point_mm: Point) -> Complexes:
        if point_mm not in self._waves_at:
            phase_rad = self._outside * math.dist(point_mm, self._centre_mm)
            with np.errstate(all="ignore"):
                waves = _hankels(phase_rad, len(self._orders))
            self._waves_at[point_mm] = np.where(self._needed, waves, 0)
        return self._waves_at[point_mm]


def _hankels(x: Floats, count: int) -> Complexes:
    """H_0 to H_(count-1), by the upward recurrence, which is stable for them."""
    values = np.empty((count, len(x)), complex)
    values[0] = outgoing_wave(x)
    values[1] = special.j1(x) - 1j * special.y1(x)
    for order in range(1, count - 1):
        values[order + 1] = 2 * order / x * values[order] - values[order - 1]
    return values


def _bessel_ratios(wavenumber_squared: Floats, radius_mm: float, count: int) -> Floats:
    """k J_(n+1)(kR) / J_n(kR), by the downward recurrence. Real even where k is imaginary."""
    start = count + int(np.sqrt(np.abs(wavenumber_squared).max()) * radius_mm) + 16
    ratios = np.zeros((start + 1, len(wavenumber_squared)))
    for order in range(start, 0, -1):
        ratios[order - 1] = wavenumber_squared / (2 * order / radius_mm - ratios[order])
    return ratios[:count]
