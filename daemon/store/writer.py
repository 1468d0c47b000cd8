"""The one writing connection of a data folder."""

import json
import sqlite3
import time
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from ...models.errors import BadInput
from ...models.schema import Schema
from ..host import InUse, folder_lock
from ..records import Conclusion, Event, Provenance, Source, Step, Verdict, Waveform
from .database import ADDRESS_FILE, TOKEN_FILE, StoreError, open_for_writing
from .reader import StepState, StoreReader, VerdictStage


class Store(StoreReader):
    """`on_event` hears of each event once it is durable."""

    def __init__(self, folder: Path, on_event: Callable[[Event], None] = lambda _: None) -> None:
        with ExitStack() as locked:
            try:
                folder.mkdir(parents=True, exist_ok=True)
                _lock(folder, locked)
                for left_by_a_crash in (ADDRESS_FILE, TOKEN_FILE):
                    (folder / left_by_a_crash).unlink(missing_ok=True)
            except OSError as error:
                raise BadInput(f"{folder}: {error.strerror}; choose another data folder") from None
            try:
                super().__init__(folder, open_for_writing(folder))
            except sqlite3.OperationalError as error:
                raise StoreError(f"{folder}: cannot store results: {error}") from error
            self._locked = locked.pop_all()
        self._on_event = on_event
        self._uncommitted_events: list[Event] = []

    def close(self) -> None:
        with self._locked:
            super().close()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Nested transactions join the outermost one, which is how writes share a disk flush."""
        if self._db.in_transaction:
            yield
            return
        events: list[Event] = []
        self._uncommitted_events = events
        try:
            with self._db:
                self._db.execute("BEGIN")
                yield
        except sqlite3.OperationalError as error:
            raise StoreError(f"{self.folder}: cannot store results: {error}") from error
        for event in events:
            self._on_event(event)

    def series(self, station: str, source: Source) -> int:
        query = "SELECT max(id) FROM series WHERE station = ? AND source = ?"
        return self.rows(query, station, source)[0][0] or self.new_series(station, source)

    def new_series(self, station: str, source: Source) -> int:
        with self.transaction():
            return self.insert("series", station=station, source=source)

    def begin_scan(
        self,
        series: int,
        provenance: Provenance,
        steps: Sequence[Step],
        stopped_because: str | None = None,
    ) -> int:
        with self.transaction():
            scan_id = self.insert(
                "scans",
                series=series,
                state="acquiring",
                started_at=now(),
                stopped_because=stopped_because,
                provenance=provenance.model_dump_json(),
            )
            self.add_event(scan_id, "scan_started", source=provenance.source, name=provenance.name)
            self.add_steps(scan_id, steps)
        return scan_id

    def add_steps(self, scan_id: int, steps: Sequence[Step]) -> None:
        with self.transaction():
            first = self.step_count(scan_id)
            for number, step in enumerate(steps, first):
                self.insert("steps", scan=scan_id, number=number, step=step.model_dump_json())
            self.add_event(scan_id, "steps_planned", total=first + len(steps))

    def add_waveforms(self, scan_id: int, step: int, waveforms: Sequence[Waveform]) -> None:
        with self.transaction():
            for position, waveform in enumerate(waveforms):
                header, volts = _split(waveform)
                self.insert(
                    "waveforms",
                    scan=scan_id,
                    step=step,
                    position=position,
                    path=waveform.target.path,
                    stored_at=now(),
                    header=header,
                    crc32=zlib.crc32(volts),
                    volts=volts,
                )
            self._set_steps(scan_id, [step], "measured")
            self.add_event(scan_id, "step_measured", step=step)

    def add_provisional_verdicts(
        self, scan_id: int, steps: Sequence[int], verdicts: Sequence[Verdict]
    ) -> None:
        with self.transaction():
            self._add_verdicts(scan_id, "provisional", verdicts)
            self._set_steps(scan_id, steps, "judged")
            listed = [verdict.model_dump(exclude_defaults=True) for verdict in verdicts]
            self.add_event(scan_id, "paths_judged", verdicts=listed)

    def begin_closing(self, scan_id: int, stopped_because: str | None) -> None:
        with self.transaction():
            self._db.execute(
                "UPDATE scans SET state = 'closing', stopped_because = coalesce(?, stopped_because)"
                " WHERE id = ?",
                (stopped_because, scan_id),
            )

    def close_scan(self, scan_id: int, conclusion: Conclusion, alarm: bool) -> None:
        findings = conclusion.findings
        with self.transaction():
            self._add_verdicts(scan_id, "final", conclusion.verdicts)
            for name, image in conclusion.maps.items():
                header, pixels = _split(image)
                self.insert("maps", scan=scan_id, name=name, header=header, pixels=pixels)
            self._db.execute(
                "UPDATE scans SET state = iif(stopped_because IS NULL, 'complete', 'aborted'),"
                " finished_at = ?, findings = ?, alarm = ? WHERE id = ?",
                (now(), findings.model_dump_json(), alarm, scan_id),
            )
            self.add_event(scan_id, "scan_closed", condition=findings.condition, alarm=alarm)

    def add_event(self, scan_id: int | None, event_type: str, **data: Any) -> None:
        with self.transaction():
            fields: dict[str, Any] = {"time": now(), "scan": scan_id, "type": event_type}
            event_id = self.insert("events", **fields, data=json.dumps(data))
            self._uncommitted_events.append(Event(id=event_id, **fields, data=data))

    def add_operator_verdict(self, scan_id: int, verdict: Verdict) -> None:
        """Stands beside the final verdict, and changes neither the condition nor an alarm."""
        with self.transaction():
            self._add_verdicts(scan_id, "operator", [verdict])
            self.add_event(scan_id, "label_corrected", path=verdict.path, label=verdict.label)

    def remember(self, key: str, value: object) -> None:
        with self.transaction():
            self.rows("REPLACE INTO memory VALUES (?, ?)", key, json.dumps(value))

    def _add_verdicts(self, scan_id: int, stage: VerdictStage, verdicts: Sequence[Verdict]) -> None:
        for it in verdicts:
            text = it.model_dump_json(exclude_defaults=True)
            self.insert("verdicts", scan=scan_id, stage=stage, path=it.path, verdict=text)

    def _set_steps(self, scan_id: int, steps: Sequence[int], state: StepState) -> None:
        self._db.executemany(
            "UPDATE steps SET state = ? WHERE scan = ? AND number = ?",
            [(state, scan_id, number) for number in steps],
        )

    def insert(self, table: str, **values: object) -> int:
        names, marks = ", ".join(values), ", ".join("?" * len(values))
        statement = f"INSERT INTO {table} ({names}) VALUES ({marks})"
        return self._db.execute(statement, tuple(values.values())).lastrowid or 0


def _lock(folder: Path, locked: ExitStack) -> None:
    try:
        locked.enter_context(folder_lock(folder))
    except InUse:
        time.sleep(0.2)  # `status` holds the lock for an instant, to see whether it is free
        locked.enter_context(folder_lock(folder))


def _split(record: Schema) -> tuple[str, bytes]:
    """The JSON header and the bytes of a record that has one array."""
    arrays: list[bytes] = []
    return record.model_dump_json(context=arrays), arrays[0]


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")
