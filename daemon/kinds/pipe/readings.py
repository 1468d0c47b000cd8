"""What each frequency shows, and what they show together."""

from dataclasses import dataclass

import numpy as np

from ....models.diagnosis.pipe.survey import FEATURE_SPAN_WAVELENGTHS, Survey
from ....models.physics.steering import SIGNS, Direction
from ...records import CHANGE, UNKNOWN, Condition, Verdict
from .calls import Call
from .shots import Shots

SEVERITY: tuple[Condition, ...] = ("healthy", "inconclusive", "damaged")


@dataclass
class Reading:
    """What one frequency shows."""

    shots: Shots
    found: Survey | None
    calls: list[Call]
    doubts: dict[Direction, list[str]]


def merged(readings: list[Reading]) -> list[Call]:
    """One call for each feature, strongest first: by its name, at the size of its largest echo."""
    features: list[list[Call]] = []
    for reading in readings:
        earlier = list(features)
        span_m = FEATURE_SPAN_WAVELENGTHS * reading.shots.axis.probe.wavelength_m
        for call in reading.calls:
            same = [
                it
                for it in earlier
                if abs(it[0].distance_m - call.distance_m) <= span_m
                and _family(it[0]) == _family(call)
            ]
            if same:
                min(same, key=lambda it: abs(it[0].distance_m - call.distance_m)).append(call)
            else:
                features.append([call])
    whole = []
    for calls in features:
        named = [it for it in calls if it.indication.label != UNKNOWN]
        call = named[0] if named else max(calls, key=lambda it: SEVERITY.index(it.condition))
        if call.declared:
            # Its declared reflection holds at the main frequency.
            whole.append(calls[0])
            continue
        percent = max(it.percent for it in calls)
        whole.append(call.changed(call.condition, cross_section_percent=percent))
    return sorted(whole, key=lambda it: (-it.percent, it.distance_m))


def _family(call: Call) -> tuple[bool, bool]:
    """A change, or a defect beside a weld, is never merged into what was there already."""
    return call.indication.label == CHANGE, call.declared


def verdict_of(reading: Reading, direction: Direction, calls: list[Call]) -> Verdict:
    own = [it for it in calls if np.sign(it.distance_m) == SIGNS[direction]]
    damage = [it for it in own if it.condition == "damaged"]
    reasons = [it.reason for it in own if it.condition != "healthy"] + reading.doubts[direction]
    worst = next((it.indication for it in damage if it.indication.label != UNKNOWN), None)
    label = worst.label if worst else UNKNOWN if reasons else "no_damage"
    side = reading.found.sides.get(direction) if reading.found else None
    reasons += [
        f"set aside as a mirror or a converted mode: {100 * size:.1f} % at {at_m:+.3f} m"
        for at_m, size in (side.set_aside if side else ())
    ]
    return Verdict(
        path=direction,
        frequency_hz=reading.shots.axis.probe.burst.frequency_hz,
        label=label or UNKNOWN,
        confidence=(worst.confidence or 0) if worst else float(label != UNKNOWN),
        reason="; ".join(reasons) or None,
    )
