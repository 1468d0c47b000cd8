"""The service's loop. It runs on the coordinator's thread, and so does every command."""

import time
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from ...models.errors import BadInput
from ..pipeline.coordinator import Coordinator
from ..records import Event
from ..station.schema import Station
from ..store.database import StoreError
from .arming import fires_a_real_laser
from .calls import Calls
from .controls import Controls
from .faults import Faults
from .liveness import Liveness
from .queue import Run, get_run, open_runs
from .runner import SCAN_FAILED, Runner
from .station_file import StationWatch
from .status import State
from .tracing import Tracer
from .upkeep import Upkeep

_TICK_S = 1.0


class _Stop(BaseException):
    """Leaves any wait at once. A scan stays open, as after a crash."""


class _SetAside(BaseException):
    """The run in hand may not go on."""


class Loop:
    def __init__(
        self,
        station: Station,
        folder: Path,
        simulate: bool,
        watch: StationWatch | None = None,
        clock: Callable[[], datetime] = lambda: datetime.now(UTC),
    ) -> None:
        self.station, self.folder, self.listeners = station, folder, list[Callable[[Event], None]]()
        self.addresses: dict[str, str] = {}
        self.on_reload: Callable[[Station], None] = lambda _: None
        """May refuse the new station with BadInput."""
        self._simulate, self._watch, self._clock = simulate, watch, clock
        self._coordinator = Coordinator(folder, self._hear, self._attend)
        self._hub = self._coordinator.hub
        try:
            self.store = self._coordinator.store
            self.last_event_id = self.store.last_event_id()
            self.faults = Faults(self.store)
            self._upkeep = Upkeep(self.store, station, self.faults, clock)
        except BaseException:
            self._coordinator.close()
            raise
        self.controls = Controls(self.store, self._hub)
        self._hub.on_halt = self.controls.halt
        self._hub.prompts.on_change = self.controls.announce_prompt
        self._runner = Runner(self._coordinator, simulate, self.faults, self._may_fire)
        self._calls, self._errands = Calls(self._hub.wake), Calls(self._hub.wake)
        self._life = Liveness(self.faults)
        self._processes: dict[str, int] = {}
        self._tracer = Tracer(self._coordinator, simulate, self._runner.source)
        self._stopping = self._measured = False
        self._tended_s = -float("inf")

    def run(self, on_ready: Callable[[], None]) -> None:
        """Returns after `stop`. A station that its model or stages refuse raises BadInput."""
        with suppress(_Stop):
            self._runner.start(self.station)
            self.faults.report("station_file", None)
            self._estimate()
            self._life.notifier.send("READY=1")
            on_ready()
            while True:
                try:
                    self._work()
                except _SetAside:
                    self._hub.abandon_jobs()
                except StoreError as error:
                    self._hub.abandon_jobs()
                    self._runner.set_back(self.station, "store", error)
                    self._rest("waiting", str(error))
        self._life.notifier.send("STOPPING=1")

    def stop(self) -> None:
        """Safe from a signal handler too."""
        self._stopping = True
        self._hub.wake()

    def quiesce(self) -> None:
        """Turns the source off and refuses further calls. The folder stays locked."""
        self._calls.close()
        self._errands.close()
        self._hub.end("acquisition")

    def close(self) -> None:
        self._coordinator.close()

    def _work(self) -> None:
        """Does one thing, or waits for a moment."""
        self._errands.answer()
        self._runner.source.make_sure(self.station.service.retry_s)
        if self.controls.paused and not self._tracer.expects_more:
            self._hub.end("acquisition")  # which frees the instruments for `jog`
        self._reload()
        if retry := time.monotonic() >= self._runner.retry_at_s:
            self._runner.tidy(self.station)
        runs, faults = open_runs(self.store), self.faults.standing
        interrupted = [run for run in runs if run.scan]
        # Until the instruments have answered, it is not known whether they need arming.
        free = [run for run in interrupted or runs if self._may_fire(run) or not self._runner.ready]
        if self.controls.paused:
            self._rest("paused", "`toneburst queue resume` carries on")
        elif self._upkeep.disk_is_full:
            self._rest("waiting", faults["disk_full"])
        elif not retry:
            self._rest("waiting", faults.get("store") or faults.get("offline", ""))
        elif self._watch and self._watch.settling:
            self._hub.poll(0.1)  # so that no run starts on the settings that are being replaced
        elif free:
            self._take(free[0])
        elif ("offline" in faults or not self._runner.ready) and not interrupted:
            try:
                self._runner.check(self.station)
            except BadInput as error:
                self._runner.set_back(self.station, "offline", error)
        elif runs:
            self._rest("waiting", f"run {runs[0].id} needs arming: `toneburst queue arm`")
        else:
            self._rest("idle", "")

    def _rest(self, state: State, detail: str) -> None:
        self._life.doing = state, detail
        self.controls.forget_who_asked()
        with suppress(StoreError):
            if self._upkeep.remove_an_old_scans_waveforms():
                self._hub.wake()
        self._hub.poll()

    def _take(self, run: Run) -> None:
        if not {"offline", "store"} & self.faults.standing.keys():
            self._life.doing = "scanning", f"run {run.id}"
        self._life.progressed_s = time.monotonic()
        self.controls.in_hand = run
        try:
            self._runner.take(self.station, run)
        finally:
            self.controls.in_hand = None
            self.controls.forget_who_asked()
        if get_run(self.store, run.id).state == "failed":
            self.controls.disarm("a run failed")
        self._estimate()

    def _reload(self) -> None:
        try:
            if not (station := self._watch and self._watch.changed()):
                return
            upkeep = Upkeep(self.store, station, self.faults, self._clock)
            (self._runner.check_model if self.controls.paused else self._runner.check)(station)
            self.on_reload(station)
        except BadInput as error:
            refusal = f"the changed station file was refused, and the old one stays: {error}"
            self.faults.report("station_file", refusal)
            return
        self.station, self._upkeep, self._tended_s = station, upkeep, -float("inf")
        self.controls.disarm("the station file changed")
        self.faults.report("station_file", None)
        self._estimate()
        self._attend()
        self.store.add_event(None, "station_reloaded")

    def _estimate(self) -> None:
        ready = self._runner.ready
        self._upkeep.estimate_durations(ready.rig.shot_period_s if ready else None)

    def _needs_arming(self) -> bool:
        return fires_a_real_laser(self.station, self._simulate, self._runner.ready)

    def _may_fire(self, run: Run) -> bool:
        return self.controls.armed or not self._needs_arming() or self.controls.is_attended(run)

    def _attend(self) -> float:
        """Called before every wait, however deep in a scan."""
        if self._stopping:
            raise _Stop
        self._life.attended_s = now_s = time.monotonic()
        stops = self.controls.stops
        if self._calls.answer():
            self._hub.wake()  # so that the loop looks at the queue again
        self._processes = self._coordinator.process_ids()
        if self._measured:
            self._measured = False
            self._runner.note_progress()
        if now_s >= self._tended_s + _TICK_S:
            self._tended_s = now_s
            self._tend(self.controls.in_hand)
        if self.controls.stops != stops:
            self._tracer.expect_no_more()  # a pause frees the instruments, also just after a trace
        if self._must_set_aside(stops):
            raise _SetAside
        return self._tended_s + _TICK_S - now_s

    def _must_set_aside(self, earlier_stops: int) -> bool:
        controls, told_to_stop = self.controls, self.controls.stops != earlier_stops
        if run := controls.in_hand:
            held = controls.paused or self._upkeep.disk_is_full
            return told_to_stop or held or controls.cancelled == run.id
        return told_to_stop and self._tracer.at_work

    def _tend(self, run: Run | None) -> None:
        try:
            self._upkeep.tend(run.id if run and self._life.doing[0] == "scanning" else None)
        except StoreError as error:
            self.faults.report("store", str(error))
        self._life.report(
            bool(run and not self._hub.prompts.open), self.station.service.stalled_after_s
        )

    def _hear(self, event: Event) -> None:
        self.last_event_id = event.id
        if event.type in ("step_measured", "paths_judged"):
            self._life.progressed_s = time.monotonic()
            self._measured |= event.type == "step_measured"
            if run := self.controls.in_hand:
                self._life.doing = "scanning", f"run {run.id}"
        elif event.type == "alarm_cleared" and event.data["key"].startswith(SCAN_FAILED):
            self.faults.forget(event.data["key"])  # its campaign may never run again
        elif event.type == "run_queued":
            self._hub.wake()
        for listener in self.listeners:
            listener(event)
