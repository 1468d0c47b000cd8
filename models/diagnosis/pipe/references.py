"""Declared welds and ends, and what they calibrate: velocity, amplitude and phase."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from pydantic import Field, PositiveFloat

from ...physics.steering import SIGNS, Direction
from ...schema import Floats, Schema
from .peaks import Peak, noise_level, peaks_over
from .traces import Trace

WELD_LIMITS = (0.4, 1.7)
"""The least and the most that a sound weld reflects, as a share of what was declared."""

# Standard deviations: of the stated velocity, of a declared position, and of logs of amplitudes.
_VELOCITY_SPREAD, _POSITION_SPREAD_M = 0.005, 0.004
_END_SPREAD, _WELD_SPREAD, _STATED_SPREAD = 0.05, 0.2, 0.3


class KnownFeature(Schema):
    label: Literal["weld", "pipe_end"]
    """A flange counts as an end."""
    distance_m: float
    """From the middle of the coils; negative is backward."""
    reflection_percent: float | None = Field(None, gt=0, le=100)
    """The default is 20 for a weld and 100 for an end."""
    tolerance_mm: PositiveFloat = 50.0
    """How far from there its echo may be, once the velocity is fitted."""

    @property
    def direction(self) -> Direction:
        return "forward" if self.distance_m > 0 else "backward"

    @property
    def reflection(self) -> float:
        return (self.reflection_percent or (20 if self.label == "weld" else 100)) / 100


Matches = dict[KnownFeature, Peak]


def match(
    traces: dict[Direction, Trace],
    known: Sequence[KnownFeature],
    expected: float,
    search: float = 0.02,
) -> tuple[Matches, float]:
    """Each declared feature's echo, and the real velocity as a share of the stated one.

    `expected` is that share at the pipe's temperature, and `search` how far from it to look.
    """
    candidates = {}
    for direction, trace in traces.items():
        noise_v = noise_level(trace.axis, trace.envelope, trace.axis.last_m)
        candidates[direction] = peaks_over(trace.axis, trace.echoes, 3 * noise_v, trace.axis.last_m)

    def matched_at(speed: float) -> Matches:
        matches: Matches = {}
        for feature in known:
            for peak in candidates.get(feature.direction, ()):
                off_m = abs(peak.distance_m * speed - abs(feature.distance_m))
                taken = any(it is peak for it in matches.values())
                if off_m <= feature.tolerance_mm / 1000 and not taken:
                    matches[feature] = peak
                    break
        return matches

    speeds = expected + np.array(sorted(np.arange(-search, search + 1e-9, 0.001), key=abs))
    matches = max(map(matched_at, speeds), key=lambda it: sum(abs(p.volts) for p in it.values()))
    return matches, _fitted_speed(matches, expected)


def _fitted_speed(matches: Matches, expected: float) -> float:
    """A near feature says little about the velocity, so the stated one counts too."""
    seen_m = np.array([peak.distance_m for peak in matches.values()])
    declared_m = np.abs([feature.distance_m for feature in matches])
    stated = (_POSITION_SPREAD_M / _VELOCITY_SPREAD) ** 2
    return float((seen_m @ declared_m + stated * expected) / (seen_m @ seen_m + stated))


@dataclass(frozen=True)
class Curve:
    """The distance-amplitude curve: what a full reflection would give."""

    at_coils_v: float
    nepers_per_m: dict[Direction, float]
    """Of distance, so there and back."""
    welds: Matches

    def volts(self, direction: Direction, distance_m: Floats) -> Floats:
        volts = self.at_coils_v * np.exp(-self.nepers_per_m[direction] * distance_m)
        for weld, peak in self.welds.items():
            if weld.direction == direction:
                # The step comes after the weld's own echo has peaked.
                passed = distance_m > peak.distance_m + weld.tolerance_mm / 1000
                volts = volts * np.where(passed, 1 - weld.reflection**2, 1)
        return np.asarray(np.maximum(volts, 1e-9 * self.at_coils_v))

    def reflection(self, direction: Direction, peak: Peak) -> float:
        return abs(peak.volts) / float(self.volts(direction, np.array(peak.distance_m)))


def fit_curve(matches: Matches, stated_v: float | None, nepers_per_m: float) -> Curve | None:
    """None if nothing gives the scale. A weld that disagrees with the rest is left out."""
    if not (matches or stated_v):
        return None
    welds = {it: peak for it, peak in matches.items() if it.label == "weld" and it.reflection < 1}
    trusted = dict(matches)

    def against_the_rest(weld: KnownFeature) -> float:
        rest = {it: peak for it, peak in trusted.items() if it != weld}
        curve = _fitted(rest, welds, stated_v, nepers_per_m)
        return curve.reflection(weld.direction, trusted[weld]) / weld.reflection

    while len(trusted) + bool(stated_v) > 1:
        ratios = {it: against_the_rest(it) for it in trusted if it in welds}
        # Of two that disagree, the stronger goes: that makes every other echo count for more.
        odd = [it for it in ratios if ratios[it] > WELD_LIMITS[1]]
        odd = odd or [it for it in ratios if ratios[it] < WELD_LIMITS[0]]
        if not odd:
            break
        del trusted[max(odd, key=lambda it: abs(np.log(ratios[it])))]
    return _fitted(trusted, welds, stated_v, nepers_per_m)


def _fitted(matches: Matches, welds: Matches, stated_v: float | None, nepers_per_m: float) -> Curve:
    """Weighted least squares for the log amplitude and each direction's attenuation."""
    lossless = Curve(1.0, dict.fromkeys(SIGNS, 0.0), welds)
    rows = [
        np.array([0, 0.5, 0.5, nepers_per_m]) / nepers_per_m,
        np.array([0, 1, -1, 0]) / (0.4 * nepers_per_m),
    ]
    if stated_v:
        rows.append(np.array([1, 0, 0, np.log(stated_v)]) / _STATED_SPREAD)
    for feature, peak in matches.items():
        full_v = lossless.reflection(feature.direction, peak) / feature.reflection
        losses = [-peak.distance_m * (feature.direction == it) for it in SIGNS]
        spread = _WELD_SPREAD if feature.label == "weld" else _END_SPREAD
        rows.append(np.array([1, *losses, np.log(full_v)]) / spread)
    system = np.array(rows)
    log_v, *nepers = np.linalg.lstsq(system[:, :3], system[:, 3])[0]
    return Curve(np.exp(log_v), dict(zip(SIGNS, np.maximum(nepers, 0), strict=True)), welds)


def end_phase(matches: Matches, direction: Direction) -> complex | None:
    """A phasor in the phase of a free end's echo. A weld's lags that by a quarter turn."""
    own = {it: peak for it, peak in matches.items() if it.direction == direction} or matches
    # An end may be a flange, whose echo is inverted, so welds come first.
    welds = [1j * peak.volts for it, peak in own.items() if it.label == "weld"]
    return sum(welds or [peak.volts for peak in own.values()]) or None
