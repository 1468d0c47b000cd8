"""Turns a recording into steps for the playing bench."""

from ...drivers.scopes.role import Trigger
from ...models.errors import BadInput
from ...models.signal.timebase import TimeBase
from ..kinds.generic.station import GenericStation
from ..recordings.recording import RecordedScan, RecordedTrace, Recording
from ..records import Step
from ..station.schema import Acquisition, Station
from .messages import Cue

_NOTHING_RECORDED = {"recorded_temperature_c": None, "recorded_fault": None}


class Replay:
    def __init__(self, recording: Recording, station: Station | None) -> None:
        self._recording = recording
        self.acquisition = _acquisition(recording)
        self.station = station or generic_station(recording)

    def steps(self, scan: RecordedScan) -> list[Step]:
        return [self._step(it, relay, scan.temperature_c) for relay, it in enumerate(scan.traces)]

    def cue(self, scan: RecordedScan) -> Cue:
        return Cue(traces=tuple((self._time(trace), trace.shots_at) for trace in scan.traces))

    def distinct_steps(self) -> dict[str, Step]:
        """Every different step of the recording, by the place where it first appears."""
        distinct: dict[object, RecordedTrace] = {}
        for scan in self._recording.scans:
            for trace in scan.traces:
                target = trace.target.model_copy(update=_NOTHING_RECORDED)
                # A scope's files each start a different fraction of a sample from the trigger.
                time = trace.time
                start = round(time.t0_s * time.sample_rate_hz)
                distinct.setdefault((target, time.sample_rate_hz, time.samples, start), trace)
        return {trace.place: self._step(trace, 0) for trace in distinct.values()}

    def _step(self, trace: RecordedTrace, relay: int, temperature_c: float | None = None) -> Step:
        try:
            target = self.station.complete(trace.target)
        except ValueError as error:
            raise BadInput(f"{trace.place}: {error}") from None
        if target.recorded_temperature_c is None:
            target = target.model_copy(update={"recorded_temperature_c": temperature_c})
        return Step(targets=(target,), time=self._time(trace), shots=trace.shots, route=(relay,))

    def _time(self, trace: RecordedTrace) -> TimeBase:
        delay_s = self.station.acquisition.trigger.delay_s
        return trace.time.shifted(-delay_s) if trace.timed_from_trigger else trace.time


def generic_station(recording: Recording) -> Station:
    return GenericStation(name=recording.name, acquisition=_acquisition(recording))


def _acquisition(recording: Recording) -> Acquisition:
    first = recording.scans[0].traces[0].time
    # A recording cannot be ranged or taken again.
    return Acquisition(
        sample_rate_hz=first.sample_rate_hz,
        samples=first.samples,
        start_s=first.t0_s,
        auto_range=False,
        retakes=0,
        trigger=Trigger(),
    )
