"""The analysis process's jobs."""

import json
from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import Any

from ...models.errors import BadInput
from .. import kinds
from ..monitoring.monitor import Monitor
from ..monitoring.settings import MonitoringSettings
from ..records import Waveform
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
            verdicts = analysis.judge(waveforms, self._running.including(waveforms))
            yield Judged(steps=tuple(job.steps), verdicts=tuple(verdicts))
        else:
            self._running = None
            with closing(StoreReader(job.folder)) as store:
                conclusion = self._monitor.conclude(store, job.scan, analysis, monitoring)
            yield Concluded(conclusion=conclusion)

    def close(self) -> None:
        """It holds nothing."""


class _RunningCalibration:
    """The calibration from a scan's waveforms so far, made again whenever they double."""

    def __init__(self, analysis: kinds.Analysis, scan: int) -> None:
        self.scan = scan
        self._analysis = analysis
        self._seen: list[Waveform] = []
        self._made_from = 0
        self._calibration: Any = None

    def including(self, waveforms: Sequence[Waveform]) -> Any:
        if self._analysis.calibration_waveforms and self._made_from < _CALIBRATION_WAVEFORMS:
            self._seen += [waveform for waveform in waveforms if not waveform.quality.fault]
            if len(self._seen) >= 2 * self._made_from or self._calibration is None:
                self._calibration = self._analysis.calibrate(self._seen)
                self._made_from = len(self._seen)
        return self._calibration
