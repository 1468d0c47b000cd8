"""The analysis process's jobs."""

import json
from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import Any

from ...models.errors import BadInput
from .. import kinds
from ..host import release_freed_memory
from ..monitoring.monitor import Monitor
from ..monitoring.settings import MonitoringSettings
from ..records import Verdict, Waveform
from ..store.reader import StoreReader
from .messages import Conclude, Concluded, Judge, Judged, Message, Prepare, Prepared

# Past this many waveforms, a provisional calibration hardly moves.
_CALIBRATION_WAVEFORMS = 200


class AnalysisWorker:
    def __init__(self) -> None:
        self._loaded: tuple[str, kinds.Analysis, MonitoringSettings] | None = None
        self._monitor = Monitor()
        self._running: _RunningCalibration | None = None

    def work(self, job: Prepare | Judge | Conclude) -> Iterator[Message]:
        # Preparing always reads the model again: its file may have been replaced.
        if self._loaded is None or self._loaded[0] != job.station or isinstance(job, Prepare):
            station = kinds.station_from(json.loads(job.station))
            self._loaded = job.station, kinds.analysis_for(station), station.monitoring
        _, analysis, monitoring = self._loaded

        if isinstance(job, Prepare):
            for place, step in job.steps.items():
                try:
                    analysis.check(step)
                except ValueError as error:
                    raise BadInput(f"{place}: {error}") from None
            yield Prepared(
                model_sha256=analysis.model_sha256,
                calibration_waveforms=analysis.calibration_waveforms,
            )
            if isinstance(analysis, kinds.SlowToLoad):
                analysis.finish_loading()
        elif isinstance(job, Judge):
            if self._running is None or self._running.scan != job.scan:
                self._running = _RunningCalibration(analysis, job.scan)
            waveforms = [waveform for step in job.steps.values() for waveform in step]
            verdicts = self._running.judge(waveforms)
            yield Judged(steps=tuple(job.steps), verdicts=tuple(verdicts))
        else:
            self._running = None
            with closing(StoreReader(job.folder)) as store:
                conclusion = self._monitor.conclude(store, job.scan, analysis, monitoring)
            yield Concluded(conclusion=conclusion)
            release_freed_memory()

    def close(self) -> None:
        """It holds nothing."""


class _RunningCalibration:
    """Made again at fixed counts of good waveforms, so that no verdict depends on the jobs."""

    def __init__(self, analysis: kinds.Analysis, scan: int) -> None:
        self.scan = scan
        self._analysis = analysis
        self._seen: list[Waveform] = []
        self._due = analysis.calibration_waveforms
        self._calibration: Any = None

    def judge(self, waveforms: Sequence[Waveform]) -> list[Verdict]:
        verdicts: list[Verdict] = []
        for index, waveform in enumerate(waveforms):
            if not self._due or waveform.quality.fault:
                continue
            self._seen.append(waveform)
            if len(self._seen) == self._due:
                # The first calibration serves the waveforms that it is made from, too.
                if self._calibration is not None:
                    verdicts += self._judged(waveforms[len(verdicts) : index])
                self._calibration = self._analysis.calibrate(self._seen)
                self._due = 2 * self._due if self._due < _CALIBRATION_WAVEFORMS else 0
        return verdicts + self._judged(waveforms[len(verdicts) :])

    def _judged(self, waveforms: Sequence[Waveform]) -> list[Verdict]:
        return self._analysis.judge(waveforms, self._calibration) if waveforms else []
