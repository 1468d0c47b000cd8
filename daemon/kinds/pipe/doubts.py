"""What a scan has not shown, and so why it cannot be called healthy."""

import math

from ....models.diagnosis.pipe.survey import Side, Survey
from ....models.physics.steering import Direction
from .coverage import coverage_of
from .station import PipeStation

_WORST_FRONT_TO_BACK_DB = 12
# A ghost this strong could hide a serious defect.
_WORST_GHOST = 0.1


def front_to_back_db(found: Survey) -> float | None:
    leaks = [side.leak for side in found.sides.values() if side.leak is not None]
    return -20 * math.log10(max(*leaks, 1e-5)) if leaks else None


def doubts_of(station: PipeStation, found: Survey, direction: Direction, main: bool) -> list[str]:
    """Coverage is claimed at the `main` frequency. The others only add to what is found."""
    side = found.sides[direction]
    doubts = []
    if not (side.echoes or _other_side_proves(found, side)):
        doubts.append("no echo shows that the wave went out; check the amplifier and the coils")
    steering_db = front_to_back_db(found)
    if steering_db is not None and steering_db < _WORST_FRONT_TO_BACK_DB:
        doubts.append(
            f"the directions are only {steering_db:.0f} dB apart; check both coils and their "
            "spacing, then run `toneburst calibrate`"
        )
    if not main:
        return doubts
    axis = side.trace.axis
    known = [it for it in station.known_features if it.direction == direction]
    if side.still_ringing:
        doubts.append(
            "the coils still ring after the dead zone, or a feature lies just inside it; raise "
            "`transducer.ring_down_cycles`, or move the coils"
        )
    if not any(it.known is None for it in side.echoes):
        doubts += [
            f"a ghost of {100 * size:.0f} % at {at_m:+.3f} m could hide a defect; record both coils"
            for at_m, size in side.set_aside
            if size > _WORST_GHOST
        ]
    if [it.label for it in found.matches] == ["weld"] and not station.transducer.full_echo_v:
        doubts.append(
            "one weld gives the scale, so it cannot itself be checked; declare another feature, "
            "or set `transducer.full_echo_v`"
        )
    known = [it for it in known if abs(it.distance_m) > axis.dead_zone_m]
    doubts += [
        f"the {it.label} declared at {it.distance_m:+g} m "
        + ("gave no echo" if abs(it.distance_m) < axis.last_m else "is beyond the record")
        for it in known
        if it not in found.matches
    ]
    seen_m = {
        it: abs(it.distance_m) - it.tolerance_mm / 1000 for it in known if it in found.matches
    }
    wanted_m = max(2 * axis.dead_zone_m, station.analysis.required_range_m or 0, *seen_m.values())
    wanted_m = min([wanted_m, *(at_m for it, at_m in seen_m.items() if it.label == "pipe_end")])
    range_m = side.range_m if found.scaled else math.inf
    if station.analysis.required_range_m:
        # It binds the range that the result states, but for the blind stretch before an end.
        stated_m = coverage_of(station, found)[f"range_{direction}_m"]
        if stated_m + 2 * axis.probe.echo_length_m < wanted_m:
            range_m = stated_m
    if range_m < wanted_m:
        remedy = (
            "the echo there may be an end, so declare it in `known_features`"
            if side.possible_end_m < range_m + 2 * axis.probe.echo_length_m
            else "average more shots, record for longer, or raise `analysis.call_level_percent`"
        )
        doubts.append(f"the valid range ends at {range_m:.2f} m; {remedy}")
    return doubts


def _other_side_proves(found: Survey, side: Side) -> bool:
    """The same two coils send both ways, and the null shows that both work."""
    return side.trace.crossed is not None and side.leak is not None and len(found.sides) == 2
