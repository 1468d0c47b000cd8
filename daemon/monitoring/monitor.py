"""Concludes a scan beside its series' baseline. It runs in the analysis worker."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...models.schema import Complexes, Floats
from ..kinds import Analysis
from ..records import Comparison, Conclusion, Scan, Waveform
from ..store.reader import StoreReader
from .baselines import baseline_at, current_baseline, first_scans
from .comparing import BaselineModel, Key, Outcome, key_of
from .judging import Evidence, with_monitoring, without_failed_ends
from .settings import MonitoringSettings
from .trends import last_judged

# Of three unrelated residuals the mean correlation is 0; if two are the same, it is a third.
_LEAST_AGREEMENT = 0.25
_GLITCH_EXCESS = 2.0
_MODELS_KEPT = 4

_Changes = dict[Key, tuple[float, Complexes]]
"""A scan's changed waveforms, each with its excess over the threshold and its shape."""


class Monitor:
    """It keeps only caches, so a new one gives the same results."""

    def __init__(self) -> None:
        self._watches: dict[object, _Watch] = {}

    def conclude(
        self, store: StoreReader, scan_id: int, analysis: Analysis, settings: MonitoringSettings
    ) -> Conclusion:
        scan, waveforms = store.scan(scan_id), store.waveforms(scan_id)
        baseline = current_baseline(store, scan.series)
        members = baseline.scans if baseline else _forming(store, scan, settings)
        if not members:
            nothing = Evidence([Outcome()] * len(waveforms))
            return with_monitoring(analysis.conclude(waveforms, None), waveforms, nothing, settings)

        key = (store.folder, members, settings)
        watch = self._watches.pop(key, None) or _Watch(store, members, settings)
        self._watches = dict([*self._watches.items(), (key, watch)][-_MODELS_KEPT:])
        outcomes = watch.model.compare(store, scan_id, waveforms)
        comparison = _comparison(waveforms, outcomes, watch.model)
        if baseline:
            conclusion = analysis.conclude(waveforms, comparison)
            outcomes = without_failed_ends(outcomes, waveforms, conclusion.concerns)
            evidence = watch.weigh(store, scan, waveforms, outcomes)
        else:
            conclusion = _joining(analysis, waveforms, comparison)
            evidence = Evidence(outcomes, taken_as_healthy=True)
        return with_monitoring(conclusion, waveforms, evidence, settings)


def expected_waveforms(store: StoreReader, scan_id: int, path: str) -> list[Floats | None]:
    """For each of a path's waveforms, the baseline then in force as it was fitted to the scan."""
    waveforms = store.waveforms(scan_id, path)
    if not (baseline := baseline_at(store, store.scan(scan_id))):
        return [None] * len(waveforms)
    outcomes = BaselineModel(store, baseline.scans, 1.0, path).compare(store, scan_id, waveforms)
    return [it.change.expected if it.change else None for it in outcomes]


class _Watch:
    """A baseline, and the changes that the latest scans showed against it."""

    def __init__(
        self, store: StoreReader, members: Sequence[int], settings: MonitoringSettings
    ) -> None:
        self.model = BaselineModel(store, members, settings.sensitivity)
        self._members, self._confirm_scans = members, settings.confirm_scans
        self._changes: dict[int, _Changes] = {}

    def weigh(
        self,
        store: StoreReader,
        scan: Scan,
        waveforms: Sequence[Waveform],
        outcomes: Sequence[Outcome],
    ) -> Evidence:
        """Damage stays the same from scan to scan; interference and bad shots do not."""
        changes = self._remember(scan.id, waveforms, outcomes)
        confirmed: set[str] = set()
        glitched: set[str] = set()
        judged = {
            it.target.path
            for it, outcome in zip(waveforms, outcomes, strict=True)
            if outcome.change and not outcome.doubt
        }
        for path in judged:
            before = [
                _of_path(self._changes_in(store, earlier), path) if changed else {}
                for earlier, changed in last_judged(store, scan, path, self._confirm_scans)
            ]
            now = _of_path(changes, path)
            agreements = self._agreements([now, *before])
            if any(agreements):
                confirmed.add(path)
            elif agreements or (not now and self._was_a_flash(before)):
                glitched.add(path)
        missing = self.model.usual - {key_of(it.target) for it in waveforms}
        unjudged = {key[0] for key in self.model.usual} - judged
        unresolved = {
            path for path in unjudged for _, changed in last_judged(store, scan, path, 1) if changed
        }
        return Evidence(outcomes, False, confirmed, glitched, missing, unresolved)

    def _agreements(self, newest_first: Sequence[_Changes]) -> list[bool]:
        """For each waveform that changed in enough scans in a row, whether in the same way."""
        run = newest_first[: self._confirm_scans]
        return [
            _agree([it[key][1] for it in run])
            for key in run[0]
            if sum(key in it for it in run) == self._confirm_scans
        ]

    def _was_a_flash(self, newest_first: Sequence[_Changes]) -> bool:
        """Large and never confirmed. A confirmed change that ends was repaired, or taken off."""
        large = any(excess > _GLITCH_EXCESS for it in newest_first[:1] for excess, _ in it.values())
        return large and not any(self._agreements(newest_first))

    def _changes_in(self, store: StoreReader, scan_id: int) -> _Changes:
        if scan_id in self._members:
            return {}
        if scan_id not in self._changes:
            waveforms = store.waveforms(scan_id)
            self._remember(scan_id, waveforms, self.model.compare(store, scan_id, waveforms))
        return self._changes[scan_id]

    def _remember(
        self, scan_id: int, waveforms: Sequence[Waveform], outcomes: Sequence[Outcome]
    ) -> _Changes:
        self._changes = dict([*self._changes.items()][-2 * self._confirm_scans :])
        self._changes[scan_id] = {
            key_of(waveform.target): (it.change.excess, it.change.shape)
            for waveform, it in zip(waveforms, outcomes, strict=True)
            if it.change and it.changed
        }
        return self._changes[scan_id]


def _of_path(changes: _Changes, path: str) -> _Changes:
    return {key: it for key, it in changes.items() if key[0] == path}


def _agree(shapes: Sequence[Complexes]) -> bool:
    count = len(shapes)
    crossed = np.linalg.norm(np.sum(shapes, axis=0)) ** 2 - count
    return count == 1 or bool(crossed > _LEAST_AGREEMENT * count * (count - 1))


def _forming(store: StoreReader, scan: Scan, settings: MonitoringSettings) -> tuple[int, ...]:
    """What a scan that is to join the first baseline gets its index from."""
    first = first_scans(store, scan.series, settings)
    if scan.id not in first or scan.stopped_because:
        return ()
    earlier = [number for number, fit in first.items() if fit] or [scan.id]
    # Learning again only at each doubling keeps a long baseline quick.
    return tuple(earlier[: 1 << len(earlier).bit_length() - 1])


def _joining(
    analysis: Analysis, waveforms: Sequence[Waveform], comparison: Comparison
) -> Conclusion:
    """A scan that is to join the first baseline is its own measure, unless it shows damage.

    The few scans before it say too little of the scatter to call any lesser difference a change.
    """
    unchanged = [False] * len(waveforms)
    conclusion = analysis.conclude(
        waveforms, replace(comparison, changed=unchanged, detectable_v=())
    )
    if conclusion.findings.condition != "inconclusive":
        return conclusion
    fitted = list(zip(comparison.expected, comparison.residuals, strict=True))
    itself = Comparison(
        expected=[None if it is None or left is None else it + left for it, left in fitted],
        residuals=[None if left is None else np.zeros_like(left) for _, left in fitted],
        changed=unchanged,
        baseline_measures={},
        nearest=[it.volts for it in waveforms],
    )
    return analysis.conclude(waveforms, itself)


def _comparison(
    waveforms: Sequence[Waveform], outcomes: Sequence[Outcome], model: BaselineModel
) -> Comparison:
    changes = [None if it.sensor_failed else it.change for it in outcomes]
    return Comparison(
        expected=[it.expected if it else None for it in changes],
        residuals=[it.residual if it else None for it in changes],
        changed=[outcome.changed for outcome in outcomes],
        baseline_measures=model.measures,
        nearest=model.nearest(waveforms, outcomes),
        detectable_v=[
            it.change.detectable_v if it.change and not it.doubt else None for it in outcomes
        ],
    )
