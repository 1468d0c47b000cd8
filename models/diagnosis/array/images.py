"""Delay-and-sum and RAPID images, and the scatterers that stand out in the first."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ...schema import Complexes, Floats, Point
from .echoes import Echoes, EchoFinder
from .layout import Layout

_PIXELS_PER_PULSE, _MOST_PIXELS = 5, 300
# RAPID's usual ellipse: ways up to 5 % longer than the path.
_RAPID_EXCESS = 0.05
# Damage of about a wavelength scatters mostly forwards: a fifth as much at a right angle.
_FORWARDNESS = 1.5
# Noise and what is left of temperature reach about 4 somewhere in an image, and 5.5 at 30 C away.
SHARP = 6.0
# The edges make ghosts of a damage that are as bright as a second one, but less in step.
_FURTHER_CONTRAST, _FURTHER_COHERENCE = 4.5, 0.8
_MOST_SCATTERERS = 3
# A scan compared with a copy of itself leaves only rounding, which must not be magnified.
_QUIETEST = 1e-3
_SOME = slice(None, None, 3)


@dataclass(frozen=True)
class Scatterer:
    at_mm: Point
    contrast: float
    """Its summed echo over the noise, less the loudest path's, so that one bad path is nothing."""

    @property
    def sharp(self) -> bool:
        return self.contrast >= SHARP

    def shades(self, start_mm: Point, end_mm: Point) -> bool:
        """Whether it lies within RAPID's ellipse about a path."""
        way_mm = math.dist(start_mm, self.at_mm) + math.dist(self.at_mm, end_mm)
        return way_mm <= (1 + _RAPID_EXCESS) * math.dist(start_mm, end_mm)


@dataclass(frozen=True)
class Ways:
    """From one end of each path to the other by way of every third pixel, as (path, y, x)."""

    x_mm: Floats
    y_mm: Floats
    detour_mm: Floats
    turn_rad: Floats
    """Zero for a pixel on the path."""
    spreading: Floats
    """An echo that is 1 at 1 mm from the pixel, over the direct wave."""


class Imager:
    """Images are (y, x) over the whole plate."""

    def __init__(self, layout: Layout, finder: EchoFinder) -> None:
        self._finder = finder
        self.x_mm, self.y_mm = (
            np.linspace(0, mm, min(round(_PIXELS_PER_PULSE * mm / finder.pulse_mm), _MOST_PIXELS))
            for mm in layout.laminate.size_mm
        )
        self._path_offsets_mm = np.diff(layout.ends_mm, axis=1)[:, 0]
        at_mm, ends = np.unique(layout.ends_mm.reshape(-1, 2), axis=0, return_inverse=True)
        self._first, self._second = first, second = ends.reshape(-1, 2).T
        x_mm = (self.x_mm - at_mm[:, :1, None]).astype(np.float32)
        y_mm = (self.y_mm - at_mm[:, 1:]).astype(np.float32)[..., None]
        self._offsets_mm = x_mm, y_mm

        lengths_mm = layout.lengths_mm.astype(np.float32)[:, None, None]
        legs_mm, bearings_rad = np.hypot(x_mm, y_mm), np.arctan2(y_mm, x_mm)
        detour_mm = legs_mm[first] + legs_mm[second] - lengths_mm
        self._ellipses = np.maximum(1 - detour_mm / lengths_mm / _RAPID_EXCESS, 0)
        # Each path counts by the echo that it would hear from the pixel.
        legs_mm += finder.pulse_mm
        turn_rad = abs(abs(bearings_rad[first] - bearings_rad[second]) - np.pi)
        spreading = np.sqrt(lengths_mm / (legs_mm[first] * legs_mm[second]))
        self._weights = np.exp(-_FORWARDNESS * (1 - np.cos(turn_rad))) * spreading
        some = (it[:, _SOME, _SOME].copy() for it in (detour_mm, turn_rad, spreading))
        self.ways = Ways(self.x_mm[_SOME], self.y_mm[_SOME], *some)

    def rapid(self, echoes: Echoes) -> Floats:
        """The mean, over the paths whose ellipse holds a pixel, of one less their correlation."""
        differences = (1 - 1 / np.hypot(1, echoes.change)) * echoes.usable
        summed, cover = np.tensordot(np.array([differences, echoes.usable]), self._ellipses, 1)
        # The one keeps a single path at the plate's rim from outshining a crossing of many.
        return np.asarray(summed / (cover + 1))

    def delay_and_sum(self, echoes: Echoes) -> tuple[Floats, list[Scatterer]]:
        """The contrast at each pixel, and its highest peak followed by any further damage."""
        lookup, weights = self._lookup(echoes), self._weights_of(echoes)
        traces = np.pad(echoes.traces, ((0, 0), (0, 1))) * self._over_noise(echoes)
        image = rest = _summed(traces, lookup, weights)

        scatterers: list[Scatterer] = []
        while len(scatterers) < _MOST_SCATTERERS:
            row, column = np.unravel_index(rest.argmax(), rest.shape)
            at = lookup[:, row, column]
            heard = traces[np.arange(len(at)), at] * weights[:, row, column]
            contrast = float(abs(heard.sum() - heard[abs(heard).argmax()]))
            in_step = abs(heard.sum()) > _FURTHER_COHERENCE * abs(heard).sum()
            if scatterers and not (in_step and contrast > _FURTHER_CONTRAST):
                break
            scatterers.append(Scatterer((self.x_mm[column], self.y_mm[row]), contrast))
            # Its side lobes go with its echoes.
            apart_mm = abs(np.arange(traces.shape[1]) - at[:, None]) * self._finder.step_mm
            traces = traces * (apart_mm > 1.5 * self._finder.pulse_mm)
            rest = _summed(traces, lookup, weights)
        return image, scatterers

    def hearing(self, echoes: Echoes) -> Floats:
        """The contrast that a copy of the direct wave would add by each of `ways`."""
        lookup = self._lookup(echoes)[:, _SOME, _SOME]
        return self._weights_of(echoes)[:, _SOME, _SOME] * self._over_noise(echoes).take(lookup)

    def _weights_of(self, echoes: Echoes) -> Floats:
        weights = self._weights * echoes.usable[:, None, None]
        return np.asarray(weights / np.linalg.norm(weights, axis=0))

    def _over_noise(self, echoes: Echoes) -> Floats:
        """One over the noise at each detour, then a zero for all that is past the traces' end.

        Jitter and temperature leave most near the direct wave, where it would pass for echoes.
        They leave it on every path, while damage leaves the quietest quarter of them alone.
        """
        sizes = abs(echoes.traces[echoes.usable])
        quiet = np.quantile(sizes, 0.25, axis=0)
        reach = round(self._finder.pulse_mm / self._finder.step_mm / 2)
        quiet = np.convolve(np.pad(quiet, reach, "edge"), np.ones(2 * reach + 1), "valid")
        raised = np.maximum(quiet / max(np.median(quiet), 1e-30), 1)
        # The median of noise's magnitude is 0.83 of its RMS, and a few strong echoes leave it be.
        level = max(float(np.median(sizes / raised)) / 0.83, _QUIETEST)
        return np.asarray(np.r_[1 / (level * raised), 0], np.float32)

    def _lookup(self, echoes: Echoes) -> NDArray[np.int16]:
        """Where each pixel's echo lies in each path's trace, or just past its end."""
        slowness, detours_mm = echoes.slowness, self._finder.detours_mm
        legs_mm = slowness.nominal_mm(*self._offsets_mm)
        start_mm = (slowness.nominal_mm(*self._path_offsets_mm.T) + detours_mm[0]).astype("f4")
        way_mm = legs_mm[self._first] + legs_mm[self._second] - start_mm[:, None, None]
        nearest = np.clip(way_mm / self._finder.step_mm + 0.5, 0, len(detours_mm))
        return np.asarray(nearest, np.int16)


def _summed(traces: Complexes, lookup: NDArray[np.int16], weights: Floats) -> Floats:
    paths = zip(traces, lookup, weights, strict=True)
    return np.asarray(abs(sum(trace.take(at) * weight for trace, at, weight in paths)))
