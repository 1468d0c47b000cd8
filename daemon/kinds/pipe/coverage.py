"""The parts of a pipe in which a scan was sure to find a defect, and of what size."""

import numpy as np

from ....models.diagnosis.pipe.survey import Survey
from ....models.physics.steering import SIGNS
from ....models.schema import Floats, Interval
from ...monitoring.blind_stretches import as_measures, joined, stated_size, stretches_of
from .station import PipeStation

# An echo at the call level is missed half of the time.
_SURE_OVER_CALL_LEVEL = 2.5


def coverage_of(station: PipeStation, found: Survey) -> dict[str, float]:
    """A blind stretch at the far end, such as the one before a pipe's end, shortens the range."""
    dead_zone_m = found.speed * found.axis.dead_zone_m
    distance_m = found.speed * found.axis.distance_m
    looked_at: dict[str, tuple[Floats, Floats]] = {}
    for direction, side in found.sides.items():
        # Without a scale there is no call level to sink.
        to_m = side.range_m if found.scaled else found.speed * side.reach_m
        to_m = min(to_m, side.possible_end_m - found.axis.probe.echo_length_m / 2)
        inside = (distance_m >= dead_zone_m) & (distance_m <= to_m)
        looked_at[direction] = distance_m[inside], (side.detectable_v / side.full_v)[inside]
    everywhere = np.concatenate([detectable for _, detectable in looked_at.values()])
    size = stated_size(
        everywhere, _SURE_OVER_CALL_LEVEL * station.analysis.call_level_percent / 100
    )

    ranges_m = dict.fromkeys(SIGNS, 0.0)
    blind_m: list[Interval] = []
    for direction, sign in SIGNS.items():
        at_m, detectable = looked_at.get(direction, np.zeros((2, 0)))
        if len(seen_m := at_m[detectable <= size]):
            ranges_m[direction] = seen_m[-1]
            inside = at_m <= seen_m[-1]
            blind_m += stretches_of(sign * at_m[inside][::sign], detectable[inside][::sign] > size)
    blind_m = joined(blind_m, found.axis.probe.echo_length_m / 2)
    return {
        "detectable_percent": 100 * size,
        "dead_zone_m": dead_zone_m,
        **{f"range_{direction}_m": it for direction, it in ranges_m.items()},
        **as_measures(blind_m, "m"),
    }
