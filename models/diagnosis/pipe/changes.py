"""Where a pipe differs from its baseline."""

import numpy as np

from ...physics.steering import OPPOSITE, SIGNS, Direction
from .peaks import Peak, grouped, noise_level, peaks_over, widened
from .survey import FEATURE_SPAN_WAVELENGTHS, Survey
from .traces import Trace

# What imperfect compensation leaves of an unchanged echo, and of its change in the other direction.
_LEFT_OVER, _MIRRORED = 0.03, 0.15
_WEAKEST_SHARE = 0.2


def changes(
    found: Survey, residuals: dict[Direction, Trace], expected: dict[Direction, Trace]
) -> list[tuple[float, float]]:
    """The signed distance and reflection of each change, strongest first.

    It is asked once something is known to have changed, so if nothing stands out, it gives the
    greatest difference.
    """
    clear, greatest = [], []
    for direction, residual in residuals.items():
        side, axis = found.sides[direction], residual.axis
        span_m = max(
            FEATURE_SPAN_WAVELENGTHS * axis.probe.wavelength_m, axis.probe.echo_length_m / 2
        )
        old_v = widened(axis, expected[direction].envelope, axis.probe.wavelength_m)
        level_v = 2.5 * noise_level(axis, residual.envelope, side.reach_m)
        if other := residuals.get(OPPOSITE[direction]):
            level_v = np.maximum(level_v, _MIRRORED * other.envelope)
        peaks: list[Peak] = peaks_over(axis, residual.echoes, 0 * level_v, side.reach_m)
        shadow = _LEFT_OVER
        for top, *_ in sorted(grouped(peaks, span_m), key=lambda it: it[0].distance_m):
            reflection = abs(top.volts) / side.full_v[top.index]
            change = (SIGNS[direction] * found.speed * top.distance_m, float(reflection))
            greatest.append((abs(top.volts), change))
            if abs(top.volts) > level_v[top.index] + shadow * old_v[top.index]:
                clear.append(change)
                # A new defect also changes every echo behind it, on the way out and back.
                shadow += 3 * reflection
    clear.sort(key=lambda it: -it[1])
    weakest = _WEAKEST_SHARE * clear[0][1] if clear else 0
    return [it for it in clear if it[1] >= weakest] or [it for _, it in sorted(greatest)[-1:]]
