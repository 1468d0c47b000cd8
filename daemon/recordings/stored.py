"""A data folder as a recording."""

import statistics
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from pydantic import ConfigDict

from ...models.errors import BadInput
from ...models.schema import Schema
from ...models.signal.timebase import TimeBase
from ..monitoring.baselines import baseline_at, current_baseline
from ..records import UNKNOWN, Quality, Scan, Target, Verdict
from ..store import database
from ..store.reader import StoreReader
from .files import naming
from .recording import Locator, OnDemand, Origin, RecordedScan, RecordedTrace, Recording


class WaveformHeader(Schema):
    """A stored waveform without its samples."""

    model_config = ConfigDict(extra="ignore")

    target: Target
    time: TimeBase
    quality: Quality
    temperature_c: float | None = None


@dataclass(frozen=True)
class StoredWaveform:
    id: int
    header: WaveformHeader
    label: str | None
    """The operator's latest."""


def open_stored(folder: Path) -> Recording:
    with closing(StoreReader(folder)) as store:
        query = "SELECT id FROM scans WHERE EXISTS (SELECT 1 FROM waveforms WHERE scan = scans.id)"
        # A scan that is running may end before it is read; it is replayed as it stands then.
        ids = [scan_id for (scan_id,) in store.rows(f"{query} ORDER BY id")]
        origins = origins_of(store, ids)
    if not ids:
        raise BadInput(f"{folder}: holds no waveforms yet; run a scan first")

    def build(scan_id: int) -> RecordedScan:
        reader = reader_of(store.folder)
        return recorded_scan(store.folder, reader.scan(scan_id), stored_waveforms(reader, scan_id))

    return Recording(store.folder.name, OnDemand(ids, build), origins)


def reader_of(folder: Path) -> StoreReader:
    """Stays open from one call to the next, as opening costs more than reading a trace."""
    with naming(folder):
        return _reader(folder, (folder / database.FILE_NAME).stat().st_ino)


@lru_cache(maxsize=1)
def _reader(folder: Path, _inode: int) -> StoreReader:
    return StoreReader(folder)


def origins_of(store: StoreReader, ids: Sequence[int]) -> list[Origin]:
    origins: list[Origin] = []
    for scan in map(store.scan, ids):
        source, station = scan.provenance.source, scan.provenance.station
        if not origins or (origins[-1].source, origins[-1].station) != (source, station):
            origins.append(Origin(first_scan=scan.id, source=source, station=station))
    if ids and (members := _baseline_of(store, ids)):
        monitoring = origins[-1].station.setdefault("monitoring", {})
        before = next((number for number, it in enumerate(ids) if it in members), 0)
        monitoring["scans_before_baseline"] = before
        monitoring["baseline_scans"] = _leading_count(store, ids[before:], members)
    return origins


def _baseline_of(store: StoreReader, ids: Sequence[int]) -> set[int]:
    """The current one if it has any of these, since a scan may have been taken out as damaged."""
    last = store.scan(ids[-1])
    versions = filter(None, (current_baseline(store, last.series), baseline_at(store, last)))
    members = [set(it.scans) for it in versions]
    return next((it for it in members if it.intersection(ids)), members[0] if members else set())


def _leading_count(store: StoreReader, ids: Sequence[int], members: set[int]) -> int:
    """A replay takes a run of scans as healthy, so count only those that are in the baseline."""
    count = 0
    for number, scan_id in enumerate(ids, 1):
        if scan_id in members:
            count = number
        elif store.scan(scan_id).state == "complete":
            break
    return count


def stored_waveforms(store: StoreReader, scan_id: int) -> list[StoredWaveform]:
    """In the order of the plan."""
    query = "SELECT verdict FROM verdicts WHERE scan = ? AND stage = 'operator' ORDER BY id"
    corrections: dict[str, list[Verdict]] = {}
    for (text,) in store.rows(query, scan_id):
        verdict = Verdict.model_validate_json(text)
        corrections.setdefault(verdict.path, []).append(verdict)

    def label(target: Target) -> str | None:
        for verdict in reversed(corrections.get(target.path, ())):
            if verdict.frequency_hz in (None, target.frequency_hz):
                return None if verdict.label == UNKNOWN else verdict.label
        return None

    query = "SELECT id, header FROM waveforms WHERE scan = ? ORDER BY step, position"
    headers = {
        key: WaveformHeader.model_validate_json(text) for key, text in store.rows(query, scan_id)
    }
    return [StoredWaveform(key, header, label(header.target)) for key, header in headers.items()]


def recorded_scan(folder: Path, scan: Scan, waveforms: list[StoredWaveform]) -> RecordedScan:
    traces = tuple(
        RecordedTrace(
            place=f"{folder}, scan {scan.id}, path {it.header.target.path}",
            target=it.header.target.model_copy(
                update={
                    "scope_input": 1,
                    "recorded_fault": it.header.quality.fault,
                    "recorded_temperature_c": it.header.temperature_c,
                }
            ),
            time=it.header.time,
            timed_from_trigger=False,
            shots=1,
            shots_at=(Locator(file=folder, row=it.id),),
            label=it.label,
        )
        for it in waveforms
    )
    origin = scan.provenance
    read_c = [it.header.temperature_c for it in waveforms if it.header.temperature_c is not None]
    return RecordedScan(
        name=origin.name or str(scan.id),
        recorded_at=origin.recorded_at or scan.started_at,
        temperature_c=statistics.median(read_c) if read_c else origin.temperature_c,
        stopped_because=None if scan.state == "complete" else scan.stopped_because or "unfinished",
        traces=traces,
    )
