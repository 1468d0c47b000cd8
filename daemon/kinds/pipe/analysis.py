"""From a scan's waveforms to a list of the pipe's features."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ....models.diagnosis.pipe.changes import changes
from ....models.diagnosis.pipe.survey import FEATURE_SPAN_WAVELENGTHS, Survey, survey
from ....models.networks.files import SHIPPED, read_model
from ....models.physics.steering import SIGNS, Direction
from ...records import (
    UNKNOWN,
    Comparison,
    Conclusion,
    Condition,
    Findings,
    Indication,
    Step,
    Verdict,
    Waveform,
)
from .calls import Call, call_of
from .coverage import doubts_of
from .figures import maps_of, measures_of
from .model import Namer, likeliest
from .shots import Shots, sorted_shots
from .station import PipeStation

_NO_SCALE = (
    "nothing gives the size of a full reflection, so sizes are lower bounds; declare a weld or an "
    "end in `known_features`, or set `transducer.full_echo_v`"
)
_SEVERITY: tuple[Condition, ...] = ("healthy", "inconclusive", "damaged")
# An echo is old if the baseline has this much of it.
_IN_THE_BASELINE = 0.75


@dataclass
class _Reading:
    """What one frequency shows."""

    shots: Shots
    found: Survey | None
    calls: list[Call]
    doubts: dict[Direction, list[str]]


class PipeAnalysis:
    calibration_waveforms = 0

    def __init__(self, station: PipeStation) -> None:
        self._station = station
        model = read_model(station.analysis.model or SHIPPED / "pipe.safetensors", station.kind)
        self.model_sha256 = model.sha256
        self._namer = Namer(model)

    def check(self, step: Step) -> None:
        for target in step.targets:
            if target.path not in SIGNS:
                self._namer.settings.check(step.time, target.frequency_hz)
                continue
            probe = self._station.probe(
                target.frequency_hz or self._station.excitation.frequency_hz
            )
            if step.time.sample_rate_hz <= 2 * probe.band_hz[1]:
                raise ValueError(
                    f"it is sampled at {step.time.sample_rate_hz:g} Hz, too slowly for a band that "
                    f"reaches {probe.band_hz[1]:.0f} Hz; check the rate and the frequency"
                )
            needed_s = max(probe.listens_from_s, step.time.t0_s) + 4 * probe.burst.end_s
            if step.time.end_s < needed_s:
                raise ValueError(
                    f"the record ends at {step.time.end_s * 1e6:.0f} us, too soon after the "
                    f"ring-down; record until {needed_s * 1e6:.0f} us or later"
                )

    def calibrate(self, waveforms: Sequence[Waveform]) -> None:
        """Declared features calibrate each scan as it closes."""

    def judge(self, waveforms: Sequence[Waveform], calibration: None) -> list[Verdict]:
        """Ghosts are known only from both directions, so a whole trace waits for the close."""
        faulty = [
            Verdict.of(it, UNKNOWN, reason=it.quality.fault)
            for it in waveforms
            if it.quality.fault and it.target.path in SIGNS
        ]
        return [*faulty, *self._windows(waveforms)]

    def conclude(self, waveforms: Sequence[Waveform], comparison: Comparison | None) -> Conclusion:
        readings = [
            self._read(shots, comparison)
            for shots in sorted_shots(self._station, waveforms).values()
        ]
        calls = _merged(readings)
        windows = self._windows(waveforms)
        surveys = [it.found for it in readings if it.found]
        doubts = [
            f"{direction}: {doubt}"
            for reading in readings
            for direction, own in reading.doubts.items()
            for doubt in own
        ]
        if not readings:
            doubts.append("there is no whole trace, on a path called forward or backward")
        if not comparison and not all(it.scaled for it in surveys):
            doubts.append(_NO_SCALE)
        if (
            comparison
            and any(comparison.changed)
            and not any(it.indication.label == "change" for it in calls)
        ):
            doubts.append("the signals differ from the baseline")

        flagged = sorted(calls, key=lambda it: -_SEVERITY.index(it.condition))
        damage = [f"{it.path} is like {it.label}" for it in windows if it.severity == 2]
        conditions: list[Condition] = [it.condition for it in calls]
        conditions.append("damaged" if damage else "inconclusive" if doubts else "healthy")
        reasons = [it.reason for it in flagged if it.condition != "healthy"] + damage + doubts
        findings = Findings(
            condition=max(conditions, key=_SEVERITY.index),
            reasons=tuple(dict.fromkeys(reasons)),
            indications=tuple(it.indication for it in calls),
            measures=measures_of(surveys) if surveys else {},
        )
        verdicts = [_verdict(reading, it, calls) for reading in readings for it in SIGNS]
        maps = maps_of(surveys[0]) if surveys else {}
        return Conclusion(findings=findings, verdicts=(*verdicts, *windows), maps=maps)

    def _read(self, shots: Shots, comparison: Comparison | None) -> _Reading:
        station = self._station
        doubts = {it: [fault] for it, fault in shots.faults.items()}
        if not shots.members:
            return _Reading(shots, None, [], doubts)
        found = survey(
            shots.traces(),
            station.pipe,
            station.known_features,
            station.transducer.full_echo_v,
            station.analysis.call_level_percent / 100,
        )
        doubts |= {it: doubts_of(station, found, it) for it in found.sides}
        misfit = self._namer.misfit(station.window_settings(shots.axis.probe.burst.frequency_hz))
        why_not = misfit or (None if found.scaled else "its size is not known")
        echoes = found.echoes
        answers: Sequence[dict[str, float] | str] = (
            [why_not] * len(echoes)
            if why_not
            else self._namer.chances([it.window for it in echoes])
        )
        calls = [call_of(echo, found, it) for echo, it in zip(echoes, answers, strict=True)]
        if comparison:
            calls = _beside_baseline(calls, found, shots, comparison)
        return _Reading(shots, found, calls, doubts)

    def _windows(self, waveforms: Sequence[Waveform]) -> list[Verdict]:
        """For paths that are no direction, but a window that someone cut round one echo."""
        cut = [it for it in waveforms if it.target.path not in SIGNS]
        settings = self._namer.settings
        misfit = self._namer.misfit(self._station.window_settings())
        answers = self._namer.chances([settings.resampled(it.volts, it.time) for it in cut])
        return [
            Verdict.of(waveform, UNKNOWN, reason=reason)
            if (reason := waveform.quality.fault or misfit)
            else Verdict.of(waveform, likeliest(it), confidence=max(it.values()))
            for waveform, it in zip(cut, answers, strict=True)
        ]


def _beside_baseline(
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
        if call.condition == "healthy" or named_damage:
            return call
        if expected[direction].envelope[index] < _IN_THE_BASELINE * now_v:
            return call
        return call.changed("healthy", note=f"in the baseline; {call.indication.note}")

    calls = [accepted(it) for it in calls]
    if any(comparison.changed[n] for places in shots.members.values() for n in places):
        calls += [
            Call(
                Indication(
                    label="change",
                    distance_m=round(distance_m, 4),
                    cross_section_percent=round(100 * reflection, 2),
                    note=None if found.scaled else "the size is a lower bound",
                ),
                "inconclusive",
            )
            for distance_m, reflection in changes(found, residuals, expected)
        ]
    return calls


def _merged(readings: list[_Reading]) -> list[Call]:
    """One call for each feature, strongest first: the gravest, at the size of its largest echo."""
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
    merged = []
    for calls in features:
        named = [it for it in calls if it.indication.label != UNKNOWN]
        call = named[0] if named else max(calls, key=lambda it: _SEVERITY.index(it.condition))
        percent = call.percent if call.condition == "healthy" else max(it.percent for it in calls)
        merged.append(call.changed(call.condition, cross_section_percent=percent))
    return sorted(merged, key=lambda it: (-it.percent, it.distance_m))


def _family(call: Call) -> tuple[bool, bool]:
    """A change, or a defect beside a weld, is never merged into what was there already."""
    return call.indication.label == "change", call.condition == "healthy"


def _verdict(reading: _Reading, direction: Direction, calls: list[Call]) -> Verdict:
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
