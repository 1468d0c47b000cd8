"""What a baseline adds to a scan's calls."""

from ....models.diagnosis.pipe.changes import changes
from ....models.diagnosis.pipe.survey import Survey
from ....models.physics.steering import Direction
from ...records import CHANGE, UNKNOWN, Comparison, Indication
from .calls import Call
from .shots import Shots

# An echo is old if the baseline has this much of it.
_IN_THE_BASELINE = 0.75


def beside_baseline(
    calls: list[Call], found: Survey, shots: Shots, comparison: Comparison
) -> list[Call]:
    """Accepts the unnamed echoes that the baseline has too, and adds what has changed."""
    blanks = [0 * it.volts for it in shots.waveforms]
    expected, residuals = (
        shots.traces([blank if it is None else it for it, blank in zip(volts, blanks, strict=True)])
        for volts in (comparison.expected, comparison.residuals)
    )

    def accepted(call: Call) -> Call:
        direction: Direction = "forward" if call.distance_m > 0 else "backward"
        index = shots.axis.index(abs(call.distance_m) / found.speed)
        now_v = found.sides[direction].trace.envelope[index]
        named_damage = call.condition == "damaged" and call.indication.label != UNKNOWN
        if call.declared or named_damage:
            return call
        if expected[direction].envelope[index] < _IN_THE_BASELINE * now_v:
            return call
        return call.changed("healthy", note=f"in the baseline; {call.indication.note}")

    calls = [accepted(it) for it in calls]
    if any(comparison.changed[n] for places in shots.members.values() for n in places):
        calls += [
            Call(
                Indication(
                    label=CHANGE,
                    distance_m=round(it.distance_m, 4),
                    cross_section_percent=round(100 * it.reflection, 2),
                    note=None if found.scaled else "the size is a lower bound",
                ),
                "inconclusive",
                declared=False,
            )
            for it in changes(found, residuals, expected)
        ]
    return calls
