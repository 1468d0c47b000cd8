"""How long a plate scan must take, and how long it does, from the bench's figures alone."""

import math
from itertools import combinations, pairwise

from toneburst.drivers.simulated.motion import ACCELERATION_MM_PER_S2, SPEED_MM_PER_S

# The scope is blind for this long after it is started.
FASTFRAME_DEAD_S, SINGLE_DEAD_S = 0.4, 0.02
# Round trips between one path's last shot and the next one's first, beside the move.
_TALK_S, _LAB_TALK_S = 0.15, 0.12
# More of them for a lift, and for each scan the first seating's second opinion and the closing fit.
_LIFT_TALK_S, _ONCE_S = 0.08, 3.0
# For a retake, once the laser has left for the next path.
_COMING_BACK_S = 0.7


def _move_s(length_mm):
    cruising_s, ramp_s = length_mm / SPEED_MM_PER_S, SPEED_MM_PER_S / ACCELERATION_MM_PER_S2
    return cruising_s + ramp_s if cruising_s > ramp_s else 2 * math.sqrt(cruising_s * ramp_s)


def _travel_s(from_mm, to_mm):
    """The axes run together."""
    return _move_s(max(abs(a - b) for a, b in zip(from_mm, to_mm, strict=True)))


def _lifting_s(station):
    lift = station.instruments.stages["probe"].lift
    return 2 * _move_s(abs(lift.lowered_mm - lift.raised_mm))


def floors_s(station, paths, shots, dead_s):
    """The sum of shots, least travel, settling and dead time; and with the last done meanwhile.

    No order can beat it: each change of path is charged the shortest move that a stage has.
    """
    lasers, probes = (set(it) for it in zip(*paths, strict=True))
    laser_s, probe_s = (min(_travel_s(*it) for it in combinations(p, 2)) for p in (lasers, probes))
    settle_s = station.instruments.stages["laser"].settle_s
    gaps_s = [probe_s + _lifting_s(station) + settle_s] * (len(probes) - 1)
    gaps_s += [laser_s + settle_s] * (len(paths) - len(probes))
    shooting_s = shots / station.instruments.source.laser_rate_hz
    return (
        shooting_s + sum(gaps_s) + len(paths) * dead_s,
        shooting_s + sum(max(it, dead_s) for it in gaps_s) + dead_s,
    )


def modelled_s(station, takes, lab=False):
    """Of takes that each have a laser position, a probe position and a number of shots.

    bench_scan_time.py sets this beside the measured time. On a busy computer it is too short.
    """
    period_s = 1 / station.instruments.source.laser_rate_hz
    settle_s = station.instruments.stages["laser"].settle_s
    talk_s, dead_s = (_LAB_TALK_S, SINGLE_DEAD_S) if lab else (_TALK_S, FASTFRAME_DEAD_S)
    total_s = sum(shots for *_, shots in takes) * period_s + (0 if lab else _ONCE_S)
    for (laser_mm, probe_mm, _), (to_laser_mm, to_probe_mm, _) in pairwise(takes):
        moving_s = _travel_s(laser_mm, to_laser_mm)
        if probe_mm != to_probe_mm:
            placing_s = _travel_s(probe_mm, to_probe_mm) + _lifting_s(station) + _LIFT_TALK_S
            moving_s = max(moving_s, placing_s)
        elif laser_mm == to_laser_mm:
            moving_s = _COMING_BACK_S
        # The next pulse comes half a period later, on average.
        total_s += max(moving_s + settle_s + talk_s, dead_s + period_s) - period_s / 2
    return total_s
