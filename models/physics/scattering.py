"""Diffraction of one mode by a circular patch of another thickness (2-D Helmholtz, exact series).

Time goes as exp(+i omega t), as in numpy's FFT, so outgoing waves are Hankel functions of the
second kind.
"""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from ..schema import Complexes, Floats, Point


def outgoing_wave(phase_rad: Floats) -> Complexes:
    """The field of a point source, `phase_rad` = k r away."""
    return np.asarray(special.j0(phase_rad) - 1j * special.y0(phase_rad))


def orders_needed(size: ArrayLike) -> Floats:
    """The cylindrical harmonics that a patch of `size` = k R scatters."""
    return np.asarray(size + 4 * np.cbrt(size) + 5)


def round_response(
    outside: Floats,
    core_mm: ArrayLike,
    core_squared: Floats,
    rings: Sequence[tuple[ArrayLike, Floats]] = (),
) -> Complexes:
    """How strongly each harmonic is scattered, as (order, ...); n stands for both n and -n.

    `outside` is the plate's wavenumber. The patch is a core and then rings, each with its width
    and its squared wavenumber, which may be negative. The arguments broadcast.
    """
    radius_mm = np.asarray(core_mm, float)
    size = outside * sum((np.asarray(width) for width, _ in rings), radius_mm)
    count = int(orders_needed(size).max()) + 1
    orders = np.arange(count).reshape(-1, *[1] * size.ndim)
    inner = _bessel_ratios(core_squared, radius_mm, count)
    for width_mm, squared in rings:
        # sqrt(r) times the field obeys u'' = -q u; its logarithmic slope is carried across.
        slope = (orders + 0.5) / radius_mm - inner
        q = squared - (orders**2 - 0.25) / (radius_mm + np.divide(width_mm, 2)) ** 2
        root = np.sqrt(np.abs(q)) + 1e-12
        step = np.where(q > 0, np.tan(root * width_mm), np.tanh(root * width_mm)) / root
        radius_mm = radius_mm + width_mm
        inner = (orders + 0.5) / radius_mm - (slope - q * step) / (1 + slope * step)
    outer = _bessel_ratios(outside**2, radius_mm, count)
    with np.errstate(all="ignore"):  # orders that overflow are not needed
        hankel = hankels(size, count + 1)
        bessel = 2 / (np.pi * radius_mm) / (outside * hankel[1:] - outer * hankel[:-1]).imag
        response = bessel * (outer - inner) / (inner * hankel[:-1] - outside * hankel[1:])
    return np.where(orders <= orders_needed(size), response * np.where(orders, 2, 1), 0)


class Disc:
    """`outside` is the plate's wavenumber per frequency; `inside_squared` may be negative."""

    def __init__(
        self, centre_mm: Point, radius_mm: float, outside: Floats, inside_squared: Floats
    ) -> None:
        self._centre_mm = centre_mm
        self._outside = outside
        self._response = round_response(outside, radius_mm, inside_squared)
        self._orders = np.arange(len(self._response))
        self._waves_at: dict[Point, Complexes] = {}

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
                waves = hankels(phase_rad, len(self._orders))
            self._waves_at[point_mm] = np.where(self._response != 0, waves, 0)
        return self._waves_at[point_mm]


def hankels(x: Floats, count: int) -> Complexes:
    """H_0 to H_(count-1), by the upward recurrence, which is stable for them."""
    values = np.empty((count, *x.shape), complex)
    values[0] = outgoing_wave(x)
    values[1] = special.j1(x) - 1j * special.y1(x)
    twice_inverse = 2 / x
    for order in range(1, count - 1):
        values[order + 1] = order * twice_inverse * values[order] - values[order - 1]
    return values


def _bessel_ratios(wavenumber_squared: Floats, radius_mm: Floats, count: int) -> Floats:
    """k J_(n+1)(kR) / J_n(kR), by the downward recurrence. Real even where k is imaginary."""
    size = np.sqrt(np.abs(wavenumber_squared)) * radius_mm
    start = max(count, int(size.max())) + 16
    ratios = np.zeros((start + 1, *size.shape))
    twice_inverse = 2 / radius_mm
    for order in range(start, 0, -1):
        ratios[order - 1] = wavenumber_squared / (order * twice_inverse - ratios[order])
    return ratios[:count]
