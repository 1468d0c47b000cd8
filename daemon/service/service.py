"""The service's loop. It runs on the coordinator's thread, and so does every command."""

import time
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from ...models.errors import BadInput
from ..acquisition.safety import needs_arming
from ..pipeline.coordinator import Coordinator
from ..records import Event, Source, Waveform
from ..station.schema import Station
from ..store.database import StoreError
from ..store.writer import Store
from .calls import Calls, Result, Unavailable
from .campaigns import campaign_named
from .controls import Controls
from .faults import Faults
from .queue import Run, get_run, open_runs
from .runner import Runner
from .station_file import StationWatch, fingerprint
from .status import Activity, Equipment, State
from .systemd import Notifier
from .tracing import Tracer
from .upkeep import Upkeep

_TICK_S = 1.0
# Longer than a hung acquisition process is given to leave.
_UNRESPONSIVE_S = 45.0


class _Stop(BaseException):
    """Leaves any wait at once. A scan stays open, as after a crash."""


class _SetAside(BaseException):
    """The run in hand may not go on."""


class Service:
    """`call`, `run_now`, `trace`, `activity` and `stop` are for other threads."""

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
        self._hub.on_halt, self._hub.on_prompt = self.controls.halt, self.controls.announce_prompt
        self._runner = Runner(self._coordinator, simulate, self.faults, self._may_fire)
        self._calls, self._errands = Calls(self._hub.wake), Calls(self._hub.wake)
        self._notifier = Notifier()
        self._doing: tuple[State, str] = ("starting", "checking the model and the instruments")
        self._processes: dict[str, int] = {}
        self._tracer = Tracer(self._coordinator, simulate)
        self._stopping = self._measured = False
        self._attended_s = self._progressed_s = time.monotonic()
        self._tended_s = self._looked_s = -float("inf")

    def run(self, on_ready: Callable[[], None]) -> None:
        """Returns after `stop`. A station that its model or stages refuse raises BadInput."""
        with suppress(_Stop):
            self._runner.check(self.station)
            self.faults.report("station_file", None)
            self._estimate()
            self._notifier.send("READY=1")
            on_ready()
            while True:
                try:
                    self._work()
                except _SetAside:
                    self._coordinator.abandon_jobs()
                except StoreError as error:
                    self._coordinator.abandon_jobs()
                    self._runner.set_back(self.station, "store", error)
                    self._rest("waiting", str(error))
        self._notifier.send("STOPPING=1")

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

    def call(self, function: Callable[[Store], Result]) -> Result:
        """Runs a quick function with the store, also in the middle of a scan."""
        return self._calls.make(lambda: function(self.store))

    def run_now(self, campaign: str | None) -> Run:
        campaign_named(self.station, campaign)
        return self.call(lambda _: self.controls.run_now(campaign))

    def trace(self, path: str, frequency_hz: float | None) -> tuple[Waveform, ...]:
        if self.controls.in_hand:
            raise Unavailable("a scan is using the instruments; pause it, or wait for it")
        return self._errands.make(
            lambda: self._tracer.trace(self.station, self.controls.armed, path, frequency_hz), 10
        )

    def activity(self) -> Activity:
        state, detail = self._doing
        now_s, ready = time.monotonic(), self._runner.ready
        if now_s - self._attended_s > _UNRESPONSIVE_S:
            state, detail = "unresponsive", f"stuck for {now_s - self._attended_s:.0f} s"
        return Activity(
            state=state,
            detail=detail,
            quiet_s=round(now_s - self._progressed_s, 1) if state == "scanning" else None,
            station=self.station.name,
            kind=self.station.kind,
            fingerprint=fingerprint(self.station, self._simulate),
            source=ready.source if ready else "simulated" if self._simulate else None,
            paused=self.controls.paused,
            armed=self.controls.armed if self._needs_arming() else None,
            prompt=self._hub.prompt,
            campaigns=self._upkeep.campaigns(),
            equipment=Equipment(
                faults=self.faults.standing,
                instruments=ready.rig.identities if ready else {},
                checked_at=self._runner.checked_at,
                processes=self._processes,
            ),
            url=self.addresses.get("url"),
            events_address=self.addresses.get("events"),
        )

    def _work(self) -> None:
        """Does one thing, or waits for a moment."""
        self._errands.answer()
        if self.controls.paused and not self._tracer.expects_more:
            self._hub.end("acquisition")  # which frees the instruments for `jog`
        retry = time.monotonic() >= self._runner.retry_at_s
        if retry and not self.controls.paused:
            self._reload()
        if retry:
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
        elif free:
            self._take(free[0])
        elif "offline" in faults and not interrupted:
            try:
                self._runner.check(self.station)
            except BadInput as error:
                self._runner.set_back(self.station, "offline", error)
        elif runs:
            self._rest("waiting", f"run {runs[0].id} needs arming: `toneburst queue arm`")
        else:
            self._rest("idle", "")

    def _rest(self, state: State, detail: str) -> None:
        self._doing = state, detail
        with suppress(StoreError):
            if self._upkeep.remove_an_old_scans_waveforms():
                self._hub.wake()
        self._hub.poll()

    def _take(self, run: Run) -> None:
        if not {"offline", "store"} & self.faults.standing.keys():
            self._doing = "scanning", f"run {run.id}"
        self._progressed_s = time.monotonic()
        self.controls.in_hand = run
        try:
            self._runner.take(self.station, run)
        finally:
            self.controls.in_hand = None
        if get_run(self.store, run.id).state == "failed":
            self.controls.disarm("a run failed")
        self._estimate()

    def _reload(self) -> None:
        if not self._watch or time.monotonic() < self._looked_s + _TICK_S / 2:
            return
        self._looked_s = time.monotonic()
        try:
            if not (station := self._watch.changed()):
                return
            upkeep = Upkeep(self.store, station, self.faults, self._clock)
            self._runner.check(station)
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
        unchecked: Source = "simulated" if self._simulate else "measured"
        ready = self._runner.ready
        return needs_arming(self.station, ready.source if ready else unchecked)

    def _may_fire(self, run: Run) -> bool:
        return self.controls.armed or not self._needs_arming() or self.controls.is_attended(run)

    def _attend(self) -> float:
        """Called before every wait, however deep in a scan."""
        if self._stopping:
            raise _Stop
        self._attended_s = now_s = time.monotonic()
        controls, run = self.controls, self.controls.in_hand
        stops = controls.stops
        if self._calls.answer():
            self._hub.wake()  # so that the loop looks at the queue again
        self._processes = self._coordinator.process_ids()
        if self._measured:
            self._measured = False
            self._runner.note_progress()
        if now_s >= self._tended_s + _TICK_S:
            self._tended_s = now_s
            self._tend(run)
        told_to_stop = controls.stops != stops
        held = told_to_stop or controls.paused or self._upkeep.disk_is_full
        held |= bool(run and controls.cancelled == run.id)
        if (run and held) or (self._tracer.at_work and told_to_stop):
            raise _SetAside
        return self._tended_s + _TICK_S - now_s

    def _tend(self, run: Run | None) -> None:
        try:
            self._upkeep.tend(run.id if run and self._doing[0] == "scanning" else None)
        except StoreError as error:
            self.faults.report("store", str(error))
        self._notifier.show(": ".join(filter(None, self._doing)))
        if self._hub.prompt:
            self._progressed_s = time.monotonic()
        if not run or time.monotonic() < self._progressed_s + self.station.service.stalled_after_s:
            self._notifier.feed_watchdog()

    def _hear(self, event: Event) -> None:
        self.last_event_id = event.id
        if event.type in ("step_measured", "paths_judged"):
            self._progressed_s = time.monotonic()
            self._measured |= event.type == "step_measured"
            if run := self.controls.in_hand:
                self._doing = "scanning", f"run {run.id}"
        elif event.type == "run_queued":
            self._hub.wake()
        for listener in self.listeners:
            listener(event)
