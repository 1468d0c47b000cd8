"""The one queue of runs, kept in the store."""

import statistics
from datetime import datetime
from typing import Literal

from ...models.errors import BadInput
from ...models.schema import Schema
from ..store.reader import LARGEST_ID, StoreReader
from ..store.writer import Store, now

RunState = Literal["queued", "started", "done", "failed", "cancelled", "skipped"]

_MOST_OPEN_RUNS = 100


class Run(Schema):
    id: int
    campaign: str | None
    """None for the station's whole plan."""
    state: RunState
    queued_at: datetime
    due_at: datetime | None
    """None if a person asked for it."""
    scan: int | None
    duration_s: float | None
    """Known for a run that was never interrupted."""
    explanation: str | None

    @property
    def open(self) -> bool:
        return self.state in ("queued", "started")


def open_runs(store: StoreReader) -> list[Run]:
    """In the order in which they will run."""
    return _runs(store, "state IN ('queued', 'started') ORDER BY state = 'queued', id")


def get_run(store: StoreReader, run_id: int) -> Run:
    if not (0 < run_id <= LARGEST_ID and (found := _runs(store, "id = ?", run_id))):
        raise BadInput(f"{store.folder}: there is no run {run_id}; `toneburst status` lists them")
    return found[0]


def was_queued(store: StoreReader, campaign: str, due_at: datetime) -> bool:
    return bool(_runs(store, "campaign = ? AND due_at = ?", campaign, due_at.isoformat()))


def usual_duration_s(store: StoreReader, campaign: str) -> float | None:
    timed = "campaign = ? AND state = 'done' AND duration_s IS NOT NULL ORDER BY id DESC LIMIT 5"
    durations_s = [run.duration_s or 0 for run in _runs(store, timed, campaign)]
    return statistics.median(durations_s) if durations_s else None


def add_run(store: Store, campaign: str | None, due_at: datetime | None = None) -> Run:
    waiting = [run for run in open_runs(store) if run.state == "queued"]
    if not due_at and len(waiting) >= _MOST_OPEN_RUNS:
        raise BadInput(f"{len(waiting)} runs are waiting already; cancel some, or let them run")
    overlaps = due_at and any(run.campaign == campaign for run in waiting)
    with store.transaction():
        run_id = store.insert(
            "runs",
            campaign=campaign,
            state="skipped" if overlaps else "queued",
            queued_at=now(),
            due_at=due_at and due_at.isoformat(),
            explanation="an earlier run was still waiting" if overlaps else None,
        )
        return _announce(store, run_id)


def change_run(store: Store, run_id: int, state: RunState, **columns: object) -> Run:
    changes = "".join(f", {name} = ?" for name in columns)
    with store.transaction():
        update = f"UPDATE runs SET state = ?{changes} WHERE id = ?"
        store.rows(update, state, *columns.values(), run_id)
        return _announce(store, run_id)


def _announce(store: Store, run_id: int) -> Run:
    run = get_run(store, run_id)
    store.add_event(run.scan, f"run_{run.state}", **run.model_dump(mode="json", exclude_none=True))
    return run


def _runs(store: StoreReader, condition: str, *values: object) -> list[Run]:
    return [Run(**row) for row in store.rows(f"SELECT * FROM runs WHERE {condition}", *values)]
