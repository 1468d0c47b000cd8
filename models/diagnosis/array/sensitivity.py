"""Where a scan would have shown a damage, and how small a one, given its paths and their noise."""

from dataclasses import dataclass

import numpy as np

from ...physics.geometry import is_between
from ...physics.scattering import round_response
from ...schema import Complexes, Flags, Floats, Interval
from .echoes import Echoes
from .images import SHARP, Imager
from .layout import Layout

# Sizes are those of a disc in which A0 loses this share of its speed.
_SLOWING = 0.25
_DIAMETER_WAVELENGTHS = np.geomspace(0.2, 1.6, 19)
_TURNS = 91
# A lossy composite: 25 dB/m at a wavelength of 15 mm.
_NEPERS_PER_RADIAN = 0.007
# The fit of gains and lags takes up part of an echo, and the edges repeat it as clutter.
_MARGIN = 2.6
# Closer to the outer transducers than this, a damage's echo may pass for a change in their gain.
_INSET_WAVELENGTHS = 2.6
_SHARE_OF_THE_LARGEST = 0.95


@dataclass(frozen=True)
class Sensitivity:
    diameter_mm: float
    """The smallest that would be found nearly wherever a large one would."""
    covered: Flags
    """As (y, x): where that and all larger would be found."""
    share: float
    """Of the area well inside the outer transducers, that is covered."""
    hull_share: float
    """Of the whole area that they enclose."""
    x_mm: Interval
    y_mm: Interval


def sensitivity_of(layout: Layout, imager: Imager, echoes: Echoes) -> Sensitivity:
    wavenumber = layout.laminate.wavenumber_per_mm(layout.frequencies_hz)
    wavelength_mm = float(2 * np.pi / wavenumber.mean())
    ways = imager.ways
    x_mm, y_mm = ways.x_mm, ways.y_mm
    inset_mm = _INSET_WAVELENGTHS * wavelength_mm
    between, hull = (
        is_between(x_mm + 1j * y_mm[:, None], layout.ends_mm.view(complex), it)
        for it in (inset_mm, 0)
    )
    hearing, spreading, detour_mm, turn_rad = (
        it[:, between]
        for it in (imager.hearing(echoes), ways.spreading, ways.detour_mm, ways.turn_rad)
    )
    heard = hearing * spreading * np.exp(-_NEPERS_PER_RADIAN * float(wavenumber.mean()) * detour_mm)
    turns = np.rint(turn_rad / np.pi * (_TURNS - 1)).astype(np.intp)

    diameters_mm = _DIAMETER_WAVELENGTHS * wavelength_mm
    contrasts = np.array(
        [_contrast(heard * _pattern(wavenumber, it)[turns]) for it in diameters_mm]
    )
    with_all_larger = np.logical_and.accumulate(contrasts[::-1] > _MARGIN * SHARP)[::-1]
    shares = with_all_larger.sum(axis=1) / max(between.sum(), 1)
    chosen = np.argmax(shares >= _SHARE_OF_THE_LARGEST * shares[-1])
    covered = np.zeros_like(between)
    covered[between] = with_all_larger[chosen]
    return Sensitivity(
        float(diameters_mm[chosen]),
        covered,
        float(shares[chosen]),
        float(covered.sum() / max(hull.sum(), 1)),
        (x_mm[0], x_mm[-1]),
        (y_mm[0], y_mm[-1]),
    )


def _pattern(wavenumber: Floats, diameter_mm: float) -> Complexes:
    """A disc's echo 1 mm away, for each turn from straight on to straight back."""
    response = round_response(wavenumber, diameter_mm / 2, (wavenumber / (1 - _SLOWING)) ** 2)
    harmonics = np.cos(np.outer(np.linspace(0, np.pi, _TURNS), np.arange(len(response))))
    far = harmonics @ response * np.sqrt(2 / np.pi / wavenumber)
    return np.asarray(far.mean(axis=1), np.complex64)


def _contrast(echoes: Complexes) -> Floats:
    """As in the image, the loudest path does not count."""
    return np.asarray(abs(echoes.sum(axis=0)) - abs(echoes).max(axis=0))
