"""Takes the queue's runs through the coordinator, and picks up after whatever interrupted them."""

import time
from collections.abc import Callable
from datetime import UTC, datetime

from ...models.errors import BadInput, ToneburstError
from .. import kinds
from ..pipeline.campaigns import campaign_named, plan_of, series_name
from ..pipeline.coordinator import Coordinator
from ..pipeline.messages import Halted, Unreachable
from ..pipeline.readiness import Readiness
from ..records import Provenance, Scan
from ..station.schema import Station
from ..store.database import StoreError
from .faults import Faults
from .queue import Run, RunState, change_run, open_runs
from .source_guard import SOURCE_FAULT, SourceGuard

SCAN_FAILED = "scan_failed"


class Runner:
    """`may_fire` has the last word, once it is known whether the instruments are real."""

    def __init__(
        self,
        coordinator: Coordinator,
        simulate: bool,
        faults: Faults,
        may_fire: Callable[[Run], bool],
    ) -> None:
        self._coordinator, self._hub, self._store = coordinator, coordinator.hub, coordinator.store
        self._simulate, self._faults, self._may_fire = simulate, faults, may_fire
        self.source = SourceGuard(coordinator.hub, faults)
        self.ready: Readiness | None = None
        """From the last check that the instruments passed."""
        self.checked_at: datetime | None = None
        self.retry_at_s = 0.0
        self._setbacks = 0

    def start(self, station: Station) -> None:
        """After a power cut the source comes first: the model takes seconds, and may be refused."""
        in_doubt = self._store.unfinished_scans() or SOURCE_FAULT in self._faults.standing
        if in_doubt and not self._simulate:
            self.source.suspect = station.instruments
            self.source.make_sure(station.service.retry_s)
        self.check(station)

    def check(self, station: Station, plan: kinds.Plan | None = None) -> Readiness | None:
        """None if the equipment is at fault. A station that is at fault raises BadInput."""
        try:
            self.ready = self._coordinator.check(station, self._simulate, plan)
        except BadInput:
            raise
        except Halted:
            return None
        except ToneburstError as error:
            self.set_back(station, "offline", error)
            return None
        self.checked_at = datetime.now(UTC)
        self.source.confirmed_off()
        if not any(run.scan for run in open_runs(self._store)):
            self._faults.report("offline", None)
        return self.ready

    def check_model(self, station: Station) -> None:
        """Leaves the instruments alone, for whoever is working on them."""
        try:
            self._coordinator.checker.check_model(station)
        except BadInput:
            raise
        except ToneburstError as error:
            self.set_back(station, "offline", error)
        self.ready = None

    def set_back(self, station: Station, fault: str, error: ToneburstError) -> None:
        """A link that has merely gone stale mends at the first retry, and is worth no alarm."""
        self._faults.report(fault, str(error), alarm=self._setbacks > 0)
        wait_s = min(2 ** min(self._setbacks, 30), station.service.retry_s)
        self.retry_at_s = time.monotonic() + wait_s
        self._setbacks += 1

    def note_progress(self) -> None:
        self._setbacks = 0
        self._faults.report("offline", None)
        self._faults.report("store", None)

    def tidy(self, station: Station) -> None:
        """Closes each open scan that cannot be resumed, and ends each run whose scan has closed."""
        for scan in self._store.unfinished_scans():
            run = next((it for it in open_runs(self._store) if it.scan == scan.id), None)
            if run is None or scan.state == "closing":
                self._coordinator.close_unfinished(scan, "toneburst was stopped")
            elif not 0 <= self._age_s(scan) <= station.service.resume_within_s:
                self._start_anew(run, scan, "it was interrupted for too long to be one measurement")
        for run in open_runs(self._store):
            if run.scan and (scan := self._store.scan(run.scan)).findings:
                self._end(station, run, scan.stopped_because)

    def take(self, station: Station, run: Run) -> None:
        """The run stays open if the equipment lets it down, and is taken again."""
        try:
            self._take(station, run)
        except StoreError:
            raise
        except Halted:
            self._hub.abandon_jobs()
        except Unreachable as error:
            self._hub.abandon_jobs()
            self.set_back(station, "offline", error)
        except ToneburstError as error:
            self._end(station, run, str(error))

    def _take(self, station: Station, run: Run) -> None:
        store, campaign = self._store, campaign_named(station, run.campaign)
        plan = plan_of(station, campaign)
        if not ((ready := self.check(station, plan)) and self._may_fire(run)):
            return
        origin = ready.provenance().model_copy(update={"campaign": run.campaign})
        asked = campaign and campaign.model_dump_json(exclude={"cron", "time_zone", "every_s"})
        started_s, scan_id = time.monotonic(), run.scan
        if scan_id is None:
            with store.transaction():
                series = store.series(series_name(station, campaign), origin.source)
                scan_id = store.begin_scan(series, origin, plan.next_steps(0, ()))
                store.remember("open_campaign", asked)
                change_run(store, run.id, "started", scan=scan_id)
        else:
            scan = store.scan(scan_id)
            if not (_alike(scan.provenance, origin) and store.recall("open_campaign") == asked):
                self._start_anew(run, scan, "the station changed while it was interrupted")
                return
            store.add_event(scan_id, "scan_resumed")
        self.source.before_firing(ready)
        self._coordinator.carry_on(scan_id, ready, plan, resumable=True)
        self.source.confirmed_off()
        self._end(station, run, None, None if run.scan else time.monotonic() - started_s)

    def _start_anew(self, run: Run, scan: Scan, because: str) -> None:
        with self._store.transaction():
            self._store.begin_closing(scan.id, because)
            change_run(self._store, run.id, "queued", scan=None)
        self._coordinator.close_unfinished(self._store.scan(scan.id), because)

    def _end(
        self, station: Station, run: Run, failure: str | None, duration_s: float | None = None
    ) -> None:
        state: RunState = "failed" if failure else "done"
        change_run(self._store, run.id, state, explanation=failure, duration_s=duration_s)
        # A look at one part that goes well says nothing of a failure elsewhere.
        partial = any(it.name == run.campaign and it.partial for it in station.campaigns)
        key = f"{SCAN_FAILED}:{run.campaign}" if partial else SCAN_FAILED
        self._faults.report(key, failure and f"run {run.id} failed: {failure}")
        if not failure:
            self.note_progress()

    def _age_s(self, scan: Scan) -> float:
        """Negative if the clock has gone back, and the age cannot be known."""
        query = "SELECT stored_at FROM waveforms WHERE scan = ? ORDER BY step DESC LIMIT 1"
        (last,) = next(iter(self._store.rows(query, scan.id)), (scan.started_at,))
        return (datetime.now(UTC) - datetime.fromisoformat(last)).total_seconds()


def _alike(one: Provenance, other: Provenance) -> bool:
    wherever_it_lies = {"station": {"file"}}
    return one.model_dump(exclude=wherever_it_lies) == other.model_dump(exclude=wherever_it_lies)
