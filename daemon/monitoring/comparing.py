"""Compares a scan's waveforms with a baseline's, and says where no comparison is fair."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import median

import numpy as np

from ...models.diagnosis.change.compensation import LARGEST_STRETCH
from ...models.diagnosis.change.reference import STEEPEST_STRETCH_PER_C, Change, Reference, TooLong
from ...models.schema import Floats
from ..records import Step, Target, Waveform
from ..store.reader import StoreReader

Key = tuple[str, float | None, str]

UNEXPLAINED = "much is left unexplained; if the structure is sound, add baselines like this scan"

_LEAST_OVERLAP = 0.5
_LEAST_LIKENESS = 0.4
# However wide the threshold, a waveform is not healthy with this share of it unexplained.
_MOST_UNEXPLAINED = 0.15
# Gains, in nepers beyond the baselines' range. Heat alone can take a third off a real transducer's.
_FAILED_GAIN = math.log(2)
_ODD_GAIN, _GAIN_PER_STRETCH = 0.25, 100.0
_UNEQUAL_GAINS = 0.1
_LOUDEST_FAILURE = 0.5
_THERMOMETER_ERROR_C = 3.0
_SAME_STRETCH = 1e-4


@dataclass(frozen=True)
class Outcome:
    """Of one waveform. It is judged if it has a `change` and no `doubt`."""

    change: Change | None = None
    doubt: str | None = None
    sensor_failed: bool = False

    @property
    def changed(self) -> bool:
        return self.differs and not self.doubt

    @property
    def differs(self) -> bool:
        return self.change is not None and self.change.excess > 1


def key_of(target: Target) -> Key:
    return target.path, target.frequency_hz, target.channel


class BaselineModel:
    """What was learnt from a baseline's scans; with `only`, for that one path."""

    def __init__(
        self,
        store: StoreReader,
        scan_ids: Sequence[int],
        sensitivity: float,
        only: str | None = None,
    ) -> None:
        self._sensitivity = sensitivity
        self._instruments: set[tuple[str, str]] = set()
        self._drives: dict[Key, set[object]] = defaultdict(set)
        self._waveforms: dict[Key, dict[int, Waveform]] = defaultdict(dict)
        self._learnt: dict[Key, _Learnt] = {}
        measures = defaultdict(list)
        for scan in map(store.scan, scan_ids):
            self._instruments |= scan.provenance.instruments.items()
            for name, value in scan.findings.measures.items() if scan.findings else ():
                measures[name].append(value)
            for key, drive in _drives(store, scan.id, only).items():
                self._drives[key].add(drive)
            for waveform in store.waveforms(scan.id, only):
                if not (waveform.quality.fault or waveform.target.follow_up):
                    self._waveforms[key_of(waveform.target)][scan.id] = waveform
        self.measures = {name: median(values) for name, values in measures.items()}
        self.paths = {path for path, _, _ in self._waveforms}
        self.usual = {key for key, found in self._waveforms.items() if len(found) == len(scan_ids)}

    def compare(
        self, store: StoreReader, scan_id: int, waveforms: Sequence[Waveform]
    ) -> list[Outcome]:
        instruments = store.scan(scan_id).provenance.instruments
        if other := sorted(name for name, _ in instruments.items() - self._instruments):
            return [Outcome(doubt=f"the {other[0]} is not the baseline's")] * len(waveforms)
        drives = _drives(store, scan_id, None)
        outcomes = [self._compare(it, drives.get(key_of(it.target))) for it in waveforms]

        channels = defaultdict(list)
        for number, waveform in enumerate(waveforms):
            channels[key_of(waveform.target)[:2]].append(number)
        for numbers in channels.values():
            for number, it in zip(numbers, _together([outcomes[n] for n in numbers]), strict=True):
                outcomes[number] = it
        return outcomes

    def nearest(
        self, waveforms: Sequence[Waveform], outcomes: Sequence[Outcome]
    ) -> list[Floats | None]:
        """The mean of the baseline scans that are stretched most like this one, as they were."""
        apart = defaultdict(list)
        for waveform, outcome in zip(waveforms, outcomes, strict=True):
            if outcome.change:
                for scan_id, stretch in self._learnt[key_of(waveform.target)].stretches.items():
                    apart[scan_id].append(stretch - outcome.change.stretch)
        offsets = {scan_id: median(values) for scan_id, values in apart.items()}
        return [
            self._learnt[key_of(waveform.target)].nearest(offsets, waveform) if it.change else None
            for waveform, it in zip(waveforms, outcomes, strict=True)
        ]

    def _compare(self, waveform: Waveform, drive: object) -> Outcome:
        key = key_of(waveform.target)
        if waveform.quality.fault:
            return Outcome(doubt=waveform.quality.fault)
        if key in self._waveforms:
            try:
                self._learnt[key] = _Learnt(self._waveforms[key])
            except TooLong as error:
                return Outcome(doubt=str(error))
            del self._waveforms[key]
        if not (learnt := self._learnt.get(key)):
            lacking = "the baseline has no good waveform of this frequency and channel"
            return Outcome(doubt=lacking if key[0] in self.paths else None)
        if drive not in self._drives[key]:
            return Outcome(doubt="the drive is not the baseline's")
        return learnt.compare(waveform, self._sensitivity)


class _Learnt:
    def __init__(self, by_scan: dict[int, Waveform]) -> None:
        self._by_scan, baselines = by_scan, list(by_scan.values())
        target = baselines[-1].target
        records = [(it.volts, it.time) for it in baselines]
        self._noise_share = 1 / (median(it.quality.signal_to_noise for it in baselines) or math.inf)
        self._shots = median(it.quality.shots_used for it in baselines)
        self._reference = Reference(
            records, target.band_hz, target.window_s, self._noise_share, target.moving
        )
        self.stretches = dict(zip(by_scan, self._reference.stretches, strict=True))
        self._ends_mm = {(it.target.tx_mm, it.target.rx_mm) for it in baselines}
        self._temperatures_c = np.array([it.temperature_c for it in baselines], float)

    def nearest(self, offsets: dict[int, float], waveform: Waveform) -> Floats:
        least = min((offsets[scan_id] for scan_id in self._by_scan), key=abs)
        alike = [it for n, it in self._by_scan.items() if abs(offsets[n] - least) <= _SAME_STRETCH]
        times_s = waveform.time.times_s()
        records = [np.interp(times_s, it.time.times_s(), it.volts, 0, 0) for it in alike]
        return np.asarray(np.mean(records, axis=0), np.float32)

    def compare(self, waveform: Waveform, sensitivity: float) -> Outcome:
        if (waveform.target.tx_mm, waveform.target.rx_mm) not in self._ends_mm:
            return Outcome(doubt="the geometry is not the baseline's")
        # Not a number where either temperature is unknown.
        degrees_away = np.abs(self._temperatures_c - np.array(waveform.temperature_c, float))
        nearest_c = float(np.nan_to_num(degrees_away).min())
        # By the count of shots, since noise that has grown by itself is a fault to be seen.
        noise_share = self._noise_share * math.sqrt(
            self._shots / (waveform.quality.shots_used or 1)
        )
        change = self._reference.compare(waveform.volts, waveform.time, nearest_c, noise_share)
        # A higher sensitivity does not undo what compensation absorbs.
        detectable_v = change.detectable_v / min(sensitivity, 1)
        change = replace(change, excess=change.excess * sensitivity, detectable_v=detectable_v)
        if change.overlap < _LEAST_OVERLAP:
            return Outcome(doubt="the record covers other times than the baseline's")
        if waveform.target.moving:
            # Its strength means nothing, and its health is told by other means than a baseline.
            return Outcome(change)
        gains = self._reference.gains
        beyond = math.log(change.gain / np.clip(change.gain, gains.min(), gains.max()))
        weak = beyond < -_FAILED_GAIN - _GAIN_PER_STRETCH * change.reach / 5
        if weak and not _loud(change):
            return Outcome(change, "far weaker than the baseline, as if debonded", True)
        if weak or change.likeness < _LEAST_LIKENESS or abs(change.stretch) > LARGEST_STRETCH:
            return Outcome(change, "temperature and coupling cannot turn the baseline into this")
        if change.excess > 1:
            return Outcome(change)
        if change.resolution > sensitivity:
            return Outcome(change, "the baselines are too far off or too unlike to show any change")
        if change.index > math.hypot(_MOST_UNEXPLAINED, 2 * self._reference.usual_index):
            return Outcome(change, UNEXPLAINED)
        # Compensation must not pass off as weather what weather did not do.
        if abs(beyond) > min(_ODD_GAIN + _GAIN_PER_STRETCH * change.reach, 2 * _FAILED_GAIN):
            return Outcome(change, "the strength has changed more than temperature explains")
        explained = STEEPEST_STRETCH_PER_C * (degrees_away + _THERMOMETER_ERROR_C)
        if np.all(np.abs(self._reference.stretches - change.stretch) > explained):
            return Outcome(change, "the wave speed has changed more than the thermometer explains")
        return Outcome(change)


def _loud(change: Change) -> bool:
    """A break also takes the old echoes away, but no failing sensor adds a new one this strong."""
    return change.added > _LOUDEST_FAILURE


def _together(channels: list[Outcome]) -> list[Outcome]:
    """The channels of one path share its transducers, so one's failure spoils the others."""
    if lost := next((it for it in channels if it.doubt and not it.change), None):
        return [lost] * len(channels)
    failure = next((it.doubt for it in channels if it.sensor_failed), None)
    gains = [math.log(it.change.gain) for it in channels if it.change]
    unequal = any(it.changed or it.doubt for it in channels) and np.ptp(gains) > _UNEQUAL_GAINS
    if unequal and not any(_loud(it.change) for it in channels if it.change):
        failure = "one channel has weakened against the other"
    return [Outcome(it.change, failure, True) for it in channels] if failure else channels


def _drives(store: StoreReader, scan_id: int, path: str | None) -> dict[Key, object]:
    query = (
        "SELECT step FROM steps WHERE scan = ?1 AND number IN"
        " (SELECT step FROM waveforms WHERE scan = ?1 AND (?2 IS NULL OR path = ?2))"
    )
    steps = [Step.model_validate_json(text) for (text,) in store.rows(query, scan_id, path)]
    return {key_of(target): step.drive for step in steps for target in step.targets}
