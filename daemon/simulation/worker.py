"""The simulation process's jobs. The simulated truth never leaves this process."""

import json
from collections.abc import Iterator

from ...drivers.simulated.player import Player
from ...models.schema import Floats
from ...models.signal.timebase import TimeBase
from .. import kinds
from ..pipeline.messages import Cue, Message, Simulate, Simulated
from ..recordings.shots import load_shots
from .benches import PlayingBench, StationBench


class SimulationWorker:
    def __init__(self) -> None:
        self._bench: StationBench | PlayingBench | None = None
        self._cue = Cue(traces=())

    def work(self, job: Simulate | Cue) -> Iterator[Message]:
        if isinstance(job, Cue):
            self._cue = job
            return
        self.close()
        if job.station is None:
            self._bench = PlayingBench(Player(self._load))
        else:
            self._bench = StationBench(kinds.station_from(json.loads(job.station)))
        yield Simulated(instruments=self._bench.instruments)

    def close(self) -> None:
        bench, self._bench = self._bench, None
        if bench:
            bench.close()

    def _load(self, trace: int) -> tuple[TimeBase, Floats]:
        time, locators = self._cue.traces[trace]
        return time, load_shots(locators)
