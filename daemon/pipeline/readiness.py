"""Checks a station's model and instruments before a scan. Nothing moves, and nothing fires."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.metadata import version

from ..records import Provenance, Source, Step
from ..station.schema import Station
from .hub import Hub
from .messages import Connected, Prepare, Prepared, RigSetup, Simulate
from .replay import Replay
from .rigging import Rigging

_PATIENCE_S = 120.0


@dataclass(frozen=True)
class Readiness:
    """A station whose model and instruments have been checked."""

    station: Station
    rig_setup: str
    analysis: Prepared
    rig: Connected

    @property
    def source(self) -> Source:
        return "simulated" if self.rig.simulated else "measured"

    def provenance(self) -> Provenance:
        return Provenance(
            source=self.source,
            station=self.station.for_the_record(),
            instruments=self.rig.identities,
            model_sha256=self.analysis.model_sha256,
            software_version=version("toneburst"),
        )


class Checker:
    def __init__(self, hub: Hub) -> None:
        self._hub, self._rigging = hub, Rigging(hub)

    def check_model(self, station: Station) -> None:
        """Leaves the instruments alone."""
        self._start_preparing(station, {})
        self._hub.reply("analysis", Prepared)

    def check_station(self, station: Station, simulate: bool, steps: Sequence[Step]) -> Readiness:
        steps_by_place = {
            f"{station.file}, step {number}, path {step.targets[0].path}": step
            for number, step in enumerate(steps, 1)
        }
        with self._while_preparing(station, steps_by_place):
            setup = self._rigging.setup_for(station, simulate)
        analysis = self._hub.reply("analysis", Prepared)
        rig = self._rigging.connect(setup, steps_by_place)
        return Readiness(station, setup.model_dump_json(), analysis, rig)

    def check_replay(self, replay: Replay) -> Readiness:
        steps_by_place = replay.distinct_steps()
        with self._while_preparing(replay.station, steps_by_place):
            instruments = self._rigging.bench(Simulate())
        setup = RigSetup(instruments=instruments, acquisition=replay.acquisition)
        # Nothing fires or moves in a replay, so it can start while the network is still loading.
        analysis = self._hub.reply("analysis", Prepared, early=True)
        rig = self._rigging.connect(setup, steps_by_place)
        return Readiness(replay.station, setup.model_dump_json(), analysis, rig)

    def _start_preparing(self, station: Station, steps_by_place: dict[str, Step]) -> None:
        job = Prepare(station=station.for_analysis(), steps=steps_by_place)
        self._hub.submit("analysis", job, _PATIENCE_S)

    @contextmanager
    def _while_preparing(self, station: Station, steps_by_place: dict[str, Step]) -> Iterator[None]:
        """The model takes longest to load, so a simulated bench is built meanwhile."""
        self._start_preparing(station, steps_by_place)
        try:
            yield
        except BaseException:
            self._hub.abandon_jobs()
            raise
