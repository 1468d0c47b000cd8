"""Reads a data folder, also while it is being written."""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

from ...models.errors import BadInput
from ...models.signal.timebase import TimeBase
from ..records import Event, Map, Quality, Scan, Step, Target, Verdict, Waveform
from .database import StoreError, open_for_reading

LARGEST_ID = 2**63 - 1
_BATCH_BYTES = 8_000_000

StepState = Literal["planned", "measured", "judged"]
VerdictStage = Literal["provisional", "final", "operator"]


class StoreReader:
    def __init__(self, folder: Path, connection: sqlite3.Connection | None = None) -> None:
        self.folder = folder.resolve()
        self._db = connection or open_for_reading(folder)

    def close(self) -> None:
        self._db.close()

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        """Everything read within it is of one instant."""
        with self._db:
            self._db.execute("BEGIN")
            yield

    def scans(self) -> list[Scan]:
        return self._scans("1")

    def latest_scans(self, limit: int, before_id: int | None = None) -> list[Scan]:
        """Newest first."""
        latest = "SELECT id FROM scans WHERE id < ? ORDER BY id DESC LIMIT ?"
        return self._scans(f"id IN ({latest})", before_id or LARGEST_ID, limit)[::-1]

    def unfinished_scans(self) -> list[Scan]:
        return self._scans("state IN ('acquiring', 'closing')")

    def scan(self, scan_id: int) -> Scan:
        if not (0 < scan_id <= LARGEST_ID and (found := self._scans("id = ?", scan_id))):
            raise BadInput(f"{self.folder}: there is no scan {scan_id}")
        return found[0]

    def step_count(self, scan_id: int) -> int:
        return int(self.rows("SELECT count(*) FROM steps WHERE scan = ?", scan_id)[0][0])

    def has_steps(self, scan_id: int, state: StepState) -> bool:
        query = "SELECT 1 FROM steps WHERE scan = ? AND state = ? LIMIT 1"
        return bool(self.rows(query, scan_id, state))

    def planned_steps(self, scan_id: int, limit: int) -> dict[int, Step]:
        rows = self._steps(scan_id, "planned", limit)
        return {number: Step.model_validate_json(step) for number, step in rows}

    def unjudged_steps(self, scan_id: int, limit: int) -> dict[int, tuple[Waveform, ...]]:
        """Fewer than `limit` if their records are long."""
        steps, size_bytes = {}, 0
        for number, _ in self._steps(scan_id, "measured", limit):
            steps[number] = tuple(self._waveforms("scan = ? AND step = ?", scan_id, number))
            size_bytes += sum(it.volts.nbytes for it in steps[number])
            if size_bytes > _BATCH_BYTES:
                break
        return steps

    def waveforms(self, scan_id: int, path: str | None = None) -> list[Waveform]:
        """In the order of the plan, whatever order they came in."""
        return self._waveforms("scan = ?1 AND (?2 IS NULL OR path = ?2)", scan_id, path)

    def waveform(self, waveform_id: int) -> Waveform:
        return self._waveforms("id = ?", waveform_id)[0]

    def headers(self, scan_id: int) -> dict[int, tuple[Target, TimeBase, Quality]]:
        """Everything but the samples, by waveform id."""
        query = "SELECT id, header FROM waveforms WHERE scan = ? ORDER BY step, position"
        headers = {row["id"]: json.loads(row["header"]) for row in self.rows(query, scan_id)}
        return {
            waveform_id: (Target(**it["target"]), TimeBase(**it["time"]), Quality(**it["quality"]))
            for waveform_id, it in headers.items()
        }

    def planned_paths(self, scan_id: int) -> dict[str, Target]:
        """Every path of the plan so far, measured or not."""
        rows = self.rows("SELECT step FROM steps WHERE scan = ? ORDER BY number", scan_id)
        return {it.path: it for (step,) in rows for it in Step.model_validate_json(step).targets}

    def targets(self, scan_id: int) -> list[Target]:
        return [target for target, _, _ in self.headers(scan_id).values()]

    def verdicts(self, scan_id: int, stage: VerdictStage, path: str | None = None) -> list[Verdict]:
        chosen = "scan = ?1 AND stage = ?2 AND (?3 IS NULL OR path = ?3)"
        rows = self.rows(
            f"SELECT verdict FROM verdicts WHERE {chosen} ORDER BY id", scan_id, stage, path
        )
        return [Verdict.model_validate_json(text) for (text,) in rows]

    def worst_verdicts(self, scan_id: int, stage: VerdictStage = "final") -> list[Verdict]:
        """Each path once, with its worst verdict."""
        worst: dict[str, Verdict] = {}
        for verdict in self.verdicts(scan_id, stage):
            if verdict.severity > worst.setdefault(verdict.path, verdict).severity:
                worst[verdict.path] = verdict
        return list(worst.values())

    def maps(self, scan_id: int) -> dict[str, Map]:
        rows = self.rows(
            "SELECT name, header, pixels FROM maps WHERE scan = ? ORDER BY rowid", scan_id
        )
        return {name: Map.model_validate_json(it, context=[pixels]) for name, it, pixels in rows}

    def events(self, after_id: int = 0, limit: int = 1000) -> list[Event]:
        rows = self.rows("SELECT * FROM events WHERE id > ? ORDER BY id LIMIT ?", after_id, limit)
        return [Event(**_with_json(row, "data")) for row in rows]

    def events_of(self, types: Sequence[str], after_id: int, limit: int = 100) -> list[Event]:
        chosen = "type IN (SELECT value FROM json_each(?)) AND id > ?"
        query = f"SELECT * FROM events INDEXED BY events_by_type WHERE {chosen} ORDER BY id LIMIT ?"
        rows = self.rows(query, json.dumps(types), after_id, limit)
        return [Event(**_with_json(row, "data")) for row in rows]

    def last_event_id(self) -> int:
        return int(self.rows("SELECT coalesce(max(id), 0) FROM events")[0][0])

    def recall(self, key: str) -> Any:
        """What `Store.remember` was given, or None."""
        rows = self.rows("SELECT value FROM memory WHERE key = ?", key)
        return json.loads(rows[0][0]) if rows else None

    def _scans(self, condition: str, *values: object) -> list[Scan]:
        rows = self.rows(f"SELECT * FROM scans WHERE {condition} ORDER BY id", *values)
        return [Scan(**_with_json(row, "provenance", "findings")) for row in rows]

    def _steps(self, scan_id: int, state: StepState, limit: int) -> list[sqlite3.Row]:
        query = (
            "SELECT number, step FROM steps WHERE scan = ? AND state = ? ORDER BY number LIMIT ?"
        )
        return self.rows(query, scan_id, state, limit)

    def _waveforms(self, condition: str, *values: object) -> list[Waveform]:
        query = f"SELECT header, volts FROM waveforms WHERE {condition} ORDER BY step, position"
        return [
            Waveform.model_validate_json(header, context=[volts])
            for header, volts in self.rows(query, *values)
        ]

    def rows(self, query: str, *values: object) -> list[sqlite3.Row]:
        """For the modules that keep tables of their own in the store."""
        try:
            return self._db.execute(query, values).fetchall()
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_CORRUPT:
                raise
            raise StoreError(f"{self.folder}: {error}; restore a backup") from None


def _with_json(row: sqlite3.Row, *columns: str) -> dict[str, Any]:
    return dict(row) | {column: json.loads(row[column] or "null") for column in columns}
