"""From a scan's waveforms to a list of the pipe's features."""

from collections.abc import Sequence

from ....models.networks.files import SHIPPED, read_model
from ....models.physics.steering import SIGNS
from ...records import (
    CHANGE,
    UNKNOWN,
    Comparison,
    Conclusion,
    Condition,
    Findings,
    Step,
    Verdict,
    Waveform,
)
from .baseline import Baseline, damping_doubts
from .calls import against_the_drawing, call_of
from .doubts import doubts_of
from .figures import maps_of, measures_of
from .model import Namer, likeliest
from .readings import SEVERITY, Reading, merged, verdict_of
from .shots import Shots, sorted_shots
from .station import PipeStation

_NO_SCALE = (
    "nothing gives the size of a full reflection, so sizes are lower bounds; declare a weld or an "
    "end in `known_features`, or set `transducer.full_echo_v`"
)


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
            self._read(shots, comparison, main=not place)
            for place, shots in enumerate(sorted_shots(self._station, waveforms).values())
        ]
        calls = merged(readings)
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
            and not any(it.indication.label == CHANGE for it in calls)
        ):
            doubts.append("the signals differ from the baseline")
        measures = measures_of(self._station, surveys) if surveys else {}
        doubts += damping_doubts(measures, comparison.baseline_measures if comparison else {})

        flagged = sorted(calls, key=lambda it: -SEVERITY.index(it.condition))
        damage = [f"{it.path} is like {it.label}" for it in windows if it.severity == 2]
        conditions: list[Condition] = [it.condition for it in calls]
        conditions.append("damaged" if damage else "inconclusive" if doubts else "healthy")
        reasons = [it.reason for it in flagged if it.condition != "healthy"] + damage + doubts
        findings = Findings(
            condition=max(conditions, key=SEVERITY.index),
            reasons=tuple(dict.fromkeys(reasons)),
            indications=tuple(it.indication for it in calls),
            measures=measures,
        )
        verdicts = [verdict_of(reading, it, calls) for reading in readings for it in SIGNS]
        maps = maps_of(surveys[0]) if surveys else {}
        return Conclusion(findings=findings, verdicts=(*verdicts, *windows), maps=maps)

    def _read(self, shots: Shots, comparison: Comparison | None, main: bool) -> Reading:
        station = self._station
        doubts = {it: [fault] for it, fault in shots.faults.items()}
        if not shots.members:
            return Reading(shots, None, [], doubts)
        baseline = Baseline(shots, comparison) if comparison else None
        found = baseline.extended(shots.survey()) if baseline else shots.survey()
        doubts |= {it: doubts_of(station, found, it, main) for it in found.sides}
        misfit = self._namer.misfit(station.window_settings(shots.axis.probe.burst.frequency_hz))
        if misfit and not main:
            misfit = "it shows only at a frequency that the model was not made for"
        why_not = misfit or (None if found.scaled else "its size is not known")
        echoes = found.echoes
        answers: Sequence[dict[str, float] | str] = (
            [why_not] * len(echoes)
            if why_not
            else self._namer.chances([it.window for it in echoes])
        )
        calls = [call_of(echo, found, it) for echo, it in zip(echoes, answers, strict=True)]
        if baseline:
            calls = [baseline.accepted(it, found) for it in calls] + baseline.changes(found)
            found = baseline.covering(found, calls)
        calls = [against_the_drawing(it, found, station.known_features) for it in calls]
        return Reading(shots, found, calls, doubts)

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
