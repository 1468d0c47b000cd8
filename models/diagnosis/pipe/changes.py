"""Where a pipe differs from its baseline."""

from dataclasses import dataclass

import numpy as np

from ...physics.steering import OPPOSITE, SIGNS, Direction
from .peaks import grouped, noise_level, peaks_over, widened
from .survey import FEATURE_SPAN_WAVELENGTHS, Survey
from .traces import Trace

# What imperfect compensation leaves of an unchanged echo, and of a change in the other direction.
_LEFT_OVER, _MIRRORED = 0.03, 0.15
# What it can leave of one beside a changed echo.
_DRAGGED = 0.1
# Shares of the greatest difference: one this large can be its cause, and one this small is a tail.
_CAUSE, _TAIL = 0.6, 0.2


@dataclass(frozen=True)
class Change:
    distance_m: float
    """Signed."""
    reflection: float
    volts: float
    old_v: float
    """The baseline's own echo there."""

    @property
    def pull(self) -> float:
        """A change within an old echo drags the fitted gain, by up to this share."""
        return self.volts / self.old_v if self.volts < self.old_v / 2 else 0.0


def changes(
    found: Survey, residuals: dict[Direction, Trace], expected: dict[Direction, Trace]
) -> list[Change]:
    """It is asked once something is known to have changed, so it need not stand out of the noise.

    A new defect also changes all that comes after it, so the nearest large difference is taken
    first, and a farther one only if it does not follow from those before.
    """
    probe = next(iter(residuals.values())).axis.probe
    span_m = max(FEATURE_SPAN_WAVELENGTHS * probe.wavelength_m, probe.echo_length_m / 2)
    candidates = sorted(
        (
            it
            for way in residuals
            for it in _differences(found, way, residuals, expected[way], span_m)
        ),
        key=lambda it: abs(it.distance_m),
    )
    greatest_v = max((it.volts for it in candidates), default=0)
    noise_v = max(
        noise_level(it.axis, it.envelope, found.sides[way].reach_m)[0]
        for way, it in residuals.items()
    )
    sure_v = max((it.volts - _DRAGGED * it.old_v for it in candidates), default=0)
    clear_v = max(2.5 * noise_v, _TAIL * sure_v)
    accepted: list[Change] = []
    for it in candidates:
        in_front = [near for near in accepted if near.distance_m * it.distance_m > 0]
        level_v = clear_v + sum(3 * near.reflection + near.pull for near in in_front) * it.old_v
        if all(near.volts < _CAUSE * greatest_v for near in accepted) and not in_front:
            level_v = min(level_v, _CAUSE * greatest_v)
        if it.volts >= level_v and not any(_repeats(it, near, found, span_m) for near in accepted):
            accepted.append(it)
    return accepted


def _differences(
    found: Survey,
    direction: Direction,
    residuals: dict[Direction, Trace],
    old: Trace,
    span_m: float,
) -> list[Change]:
    side, residual = found.sides[direction], residuals[direction]
    old_v = widened(old.axis, old.envelope, old.axis.probe.wavelength_m)
    floor_v = _LEFT_OVER * old_v
    if other := residuals.get(OPPOSITE[direction]):
        floor_v = floor_v + _MIRRORED * other.envelope
    peaks = peaks_over(residual.axis, residual.echoes, np.asarray(floor_v), side.reach_m)
    return [
        Change(
            distance_m=SIGNS[direction] * found.speed * top.distance_m,
            reflection=abs(top.volts) / side.full_v[top.index],
            volts=abs(top.volts),
            old_v=old_v[top.index],
        )
        for top, *_ in grouped(peaks, span_m)
    ]


def _repeats(far: Change, near: Change, found: Survey, span_m: float) -> bool:
    """Whether `far` is the echo of `near` again, after two more reflections across the coils."""
    return any(
        abs(abs(far.distance_m) - sum(map(abs, (near.distance_m, a.distance_m, b.distance_m))))
        < span_m
        and far.reflection < 3 * near.reflection * a.reflection * b.reflection
        for a in found.echoes
        for b in found.echoes
    )
