"""The one process that writes a data folder. Commands are its methods."""

import math
import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from functools import cached_property
from pathlib import Path
from typing import Self, get_args

from ...models.errors import ToneburstError
from .. import kinds
from ..kinds.fixed_plan import FixedPlan
from ..recordings.recording import Recording
from ..records import Event, Provenance, Scan, Step, Waveform
from ..station.campaign import Campaign
from ..station.schema import Station
from ..store.writer import Store
from .campaigns import plan_of, series_name
from .hub import Hub
from .messages import Measure, Measured, Role
from .readiness import Checker, Readiness
from .replay import Replay
from .scan_run import Acquiring, ScanRun, patience_for

_CUE_PATIENCE_S = 120.0


class Coordinator:
    """The folder is not touched until there is something to store, so bad input leaves no trace.

    `attend` is called before every wait, outside any transaction, and says how soon it wants to be
    called again. If it raises, `hub.abandon_jobs` must follow, and the scan in hand stays open.
    """

    def __init__(
        self,
        folder: Path,
        on_event: Callable[[Event], None] = lambda _: None,
        attend: Callable[[], float] = lambda: math.inf,
    ) -> None:
        self._folder, self._on_event = folder, on_event
        self._resources = ExitStack()
        self.hub = Hub(attend)
        self.checker = Checker(self.hub)
        self.hub.start("analysis", "acquisition")
        self.while_concluding: Callable[[str], None] = lambda kind: None
        """For work that can be done meanwhile, when nothing fires or moves."""
        self._stop_reason: str | None = None
        self._traced_shots: dict[str, int] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        with self._resources:
            self.hub.close()

    @cached_property
    def store(self) -> Store:
        """Takes the folder's lock."""
        return self._resources.enter_context(closing(Store(self._folder, self._on_event)))

    def close_unfinished(self, scan: Scan, because: str) -> None:
        """Judges what an open scan has. One that was already closing needs no excuse."""
        if scan.state == "acquiring":
            self.store.begin_closing(scan.id, because)
        station = kinds.station_from(scan.provenance.station)
        run = ScanRun(self.store, self.hub, scan.id, station.for_analysis(), None)
        self._drive(run, station.kind)

    def check(
        self, station: Station, simulate: bool = False, plan: kinds.Plan | None = None
    ) -> Readiness:
        """Checks the model, the instruments and the travel. Moves nothing and fires nothing."""
        if simulate:
            self.hub.start("simulation")
        steps = (plan or kinds.plan_for(station)).next_steps(0, ())
        return self.checker.check_station(station, simulate, steps)

    def scan(
        self,
        station: Station,
        simulate: bool = False,
        plan: kinds.Plan | None = None,
        campaign: Campaign | None = None,
    ) -> Scan:
        """`plan` replaces the station's own, or the campaign's."""
        plan = plan or plan_of(station, campaign)
        ready = self.check(station, simulate, plan)
        provenance = ready.provenance().model_copy(update={"campaign": campaign and campaign.name})
        series = self.store.series(series_name(station, campaign), provenance.source)
        return self._run(ready, series, provenance, plan)

    def replay(self, recording: Recording, station: Station | None = None) -> Iterator[Scan]:
        """Plays each recorded scan through the simulated scope and the real driver."""
        self.hub.start("simulation")
        replay = Replay(recording, station)
        ready = self.checker.check_replay(replay)
        series = self.store.new_series(replay.station.name, "replayed")
        replayed = ready.provenance().model_copy(update={"source": "replayed"})
        for recorded in recording.scans:
            self.hub.run("simulation", replay.cue(recorded), _CUE_PATIENCE_S)
            kept = recorded.model_dump(include={"name", "recorded_at", "temperature_c"})
            plan = FixedPlan(replay.steps(recorded))
            provenance = replayed.model_copy(update=kept)
            yield self._run(ready, series, provenance, plan, recorded.stopped_because)

    def carry_on(
        self, scan_id: int, ready: Readiness, plan: kinds.Plan, resumable: bool = False
    ) -> Scan:
        """Measures an open scan's uncommitted steps, and closes it.

        If it is `resumable`, an instrument that goes away leaves it open.
        """
        self._traced_shots = {}
        acquiring = Acquiring(
            plan,
            ready.rig_setup,
            ready.rig.shot_period_s,
            ready.analysis.calibration_waveforms,
            resumable,
        )
        run = ScanRun(self.store, self.hub, scan_id, ready.station.for_analysis(), acquiring)
        self._drive(run, ready.station.kind)
        if run.failure:
            raise ToneburstError(f"scan {scan_id} was aborted: {run.failure.explanation}")
        self._raise_if_interrupted()
        return self.store.scan(scan_id)

    def trace(self, ready: Readiness, step: Step) -> tuple[Waveform, ...]:
        """Measures one step as a scan would, and stores nothing.

        For the limit on shots at one spot, all traces between two scans count as one scan.
        """
        job = Measure(setup=ready.rig_setup, steps={0: step}, shots_fired=self._traced_shots)
        patience_s = patience_for([step], ready.rig.shot_period_s)
        measured = self.hub.ask("acquisition", job, Measured, patience_s)
        self._traced_shots |= measured.shots_fired
        return measured.waveforms

    def process_ids(self) -> dict[str, int]:
        children = {role: pid for role in get_args(Role) if (pid := self.hub.pid(role))}
        return {"coordinator": os.getpid(), **children}

    def interrupt(self, reason: str) -> None:
        """Ends the scan after the step in hand. Safe from any thread and from a signal handler."""
        self._stop_reason = reason
        self.hub.wake()

    def _run(
        self,
        ready: Readiness,
        series: int,
        provenance: Provenance,
        plan: kinds.Plan,
        incomplete_because: str | None = None,
    ) -> Scan:
        self._raise_if_interrupted()
        for scan in self.store.unfinished_scans():
            self.close_unfinished(scan, "toneburst was stopped")
        steps = plan.next_steps(0, ())
        scan_id = self.store.begin_scan(series, provenance, steps, incomplete_because)
        return self.carry_on(scan_id, ready, plan)

    def _drive(self, run: ScanRun, kind: str) -> None:
        while True:
            if self._stop_reason:
                run.stop(self._stop_reason)
            run.advance()
            if run.finished and not self.hub.busy("analysis"):
                return
            if run.concluding:
                self.while_concluding(kind)
            elif run.gathering_s > 0:
                self.hub.gather(run.gathering_s)
            self.hub.poll()

    def _raise_if_interrupted(self) -> None:
        reason, self._stop_reason = self._stop_reason, None
        if reason:
            raise ToneburstError(f"stopped: {reason}")
