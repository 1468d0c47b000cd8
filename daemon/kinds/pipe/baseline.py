"""What a baseline adds to the reading of one frequency."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ....models.diagnosis.pipe.changes import changes
from ....models.diagnosis.pipe.peaks import noise_level
from ....models.diagnosis.pipe.survey import FEATURE_SPAN_WAVELENGTHS, Survey, valid_range_m
from ....models.physics.steering import SIGNS, Direction
from ....models.schema import Floats
from ...records import CHANGE, SOUND_LABELS, UNKNOWN, Comparison, Indication
from .calls import Call
from .figures import ATTENUATION
from .shots import Shots

# An echo is old if the baseline and noise make the first share of it, and new under the second.
_IN_THE_BASELINE, _NEW = 0.75, 0.25
# Wall loss spread along a pipe echoes little, but damps the wave. The seasons do so by less.
_DAMPED, _LEAST_LOSS_DB = 2.0, 3.0
# An old echo this near the call level, such as a support's, crosses it with the seasons.
_MARGINAL = 1.25


class Baseline:
    def __init__(self, shots: Shots, comparison: Comparison) -> None:
        self._shots = shots
        compared = {
            direction: places
            for direction, places in shots.members.items()
            if all(comparison.residuals[place] is not None for place in places)
        }
        self._changed = any(comparison.changed[n] for it in compared.values() for n in it)
        self._detectable_v = comparison.detectable_v
        self._expected, self._residuals = (
            replace(shots, members=compared).traces(volts)
            for volts in (comparison.expected, comparison.residuals)
        )

    def extended(self, found: Survey) -> Survey:
        """The wall's own noise is in the baseline too, so a new echo shows farther out."""
        call_level = self._shots.station.analysis.call_level_percent / 100
        sides = dict(found.sides)
        for direction, residual in self._residuals.items():
            side, axis = sides[direction], residual.axis
            noise_v = noise_level(axis, residual.envelope, side.reach_m)
            range_m = valid_range_m(axis, call_level * side.full_v, noise_v, side.reach_m)
            sides[direction] = replace(side, range_m=max(side.range_m, found.speed * range_m))
        return replace(found, sides=sides)

    def covering(self, found: Survey, calls: Sequence[Call]) -> Survey:
        """An accepted echo masks its neighbours, but the comparison may see where echoes mask."""
        axis, sides = self._shots.axis, {}
        span_m = FEATURE_SPAN_WAVELENGTHS * axis.probe.wavelength_m + axis.probe.echo_length_m / 2
        accepted_m = [
            it.distance_m for it in calls if it.condition == "healthy" and not it.declared
        ]
        for direction, side in found.sides.items():
            along_m = SIGNS[direction] * found.speed * axis.distance_m
            masked = (np.abs(along_m[:, None] - accepted_m) < span_m).any(axis=1)
            alone_v = np.where(masked, np.inf, side.detectable_v)
            least_v = np.min([alone_v, *self._least_changes_v(direction)], axis=0)
            sides[direction] = replace(side, detectable_v=least_v)
        return replace(found, sides=sides)

    def _least_changes_v(self, direction: Direction) -> Iterator[Floats]:
        """On the distance axis, for each coil that was compared. Either one is enough."""
        axis, probe = self._shots.axis, self._shots.axis.probe
        peaks_s = probe.launch_s + probe.burst.end_s / 2 + np.arange(axis.samples) / axis.rate_hz
        for place in self._shots.members[direction] if self._detectable_v else ():
            if (least_v := self._detectable_v[place]) is not None:
                times_s = self._shots.waveforms[place].time.times_s()
                yield np.interp(peaks_s, times_s, least_v, np.inf, np.inf)

    def accepted(self, call: Call, found: Survey) -> Call:
        """Whoever chose the baseline took its echoes as sound, unless they are known not to be."""
        direction: Direction = "forward" if call.distance_m > 0 else "backward"
        if call.declared or direction not in self._expected:
            return call
        index = self._shots.axis.index(abs(call.distance_m) / found.speed)
        side, old_v = found.sides[direction], self._expected[direction].envelope[index]
        named_damage = call.condition == "damaged" and call.indication.label != UNKNOWN
        old_share = (old_v + side.noise_v[index] / 2) / side.trace.envelope[index]
        if old_share < _NEW and call.indication.label in SOUND_LABELS:
            return call.out_of_place("where the baseline has none")
        if old_share < _IN_THE_BASELINE or (
            named_damage and old_v > _MARGINAL * side.call_v[index]
        ):
            return call
        notes = ("in the baseline", call.indication.note)
        return call.changed("healthy", note="; ".join(filter(None, notes)))

    def changes(self, found: Survey) -> list[Call]:
        """They are not damage until they have lasted, which is for the monitoring to say."""
        return [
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
            for it in (changes(found, self._residuals, self._expected) if self._changed else ())
        ]


def damping_doubts(measures: dict[str, float], baseline: dict[str, float]) -> list[str]:
    """Compensation takes a change of attenuation for weather, so it is checked here."""
    now, before = measures.get(ATTENUATION, 0), baseline.get(ATTENUATION, math.inf)
    way_m = 2 * max(measures.get(f"range_{it}_m", 0) for it in SIGNS)
    if now <= _DAMPED * before or (now - before) * way_m < _LEAST_LOSS_DB:
        return []
    return [
        f"attenuation has risen from {before:.2f} to {now:.2f} dB/m, as general corrosion, a "
        "deposit or a softened coating would make it"
    ]
