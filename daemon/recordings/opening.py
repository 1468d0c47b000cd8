"""Opens anything that counts as a recording."""

from contextlib import closing
from pathlib import Path

from ...models.errors import BadInput
from ..records import Scan
from ..store import database
from ..store.reader import StoreReader
from . import manifest
from .indexing import index_rows
from .recording import Locator, RecordedScan, RecordedTrace, Recording


def open_recording(path: Path) -> Recording:
    """Reads and checks every trace, so that nothing bad is found half-way through a replay."""
    if not path.exists():
        raise BadInput(f"{path}: no such file or folder; check the name")
    folder = path if path.is_dir() else path.parent
    if path.name == database.FILE_NAME or (path / database.FILE_NAME).is_file():
        return _stored(folder)
    if file := find_manifest(path):
        scans = index_rows(folder, manifest.read_manifest(file))
    else:
        rows = manifest.draft_manifest(folder, None if path.is_dir() else [path])
        scans = index_rows(folder, {f"{path}, trace {row.path}": row for row in rows})
    return Recording(name=path.resolve().name, scans=scans)


def find_manifest(path: Path) -> Path | None:
    candidates = path.iterdir() if path.is_dir() else [path]
    return next((file for file in candidates if file.name.lower() == manifest.FILE_NAME), None)


def needs_manifest(path: Path) -> bool:
    return path.is_dir() and not (find_manifest(path) or (path / database.FILE_NAME).is_file())


def _stored(folder: Path) -> Recording:
    with closing(StoreReader(folder)) as store:
        stored = store.scans()
        scans = tuple(it for scan in stored if (it := _stored_scan(store, scan)).traces)
    if not scans:
        raise BadInput(f"{folder}: holds no waveforms yet; run a scan first")
    stations = [scan.provenance.station for scan in stored]
    one_station = len({(station["name"], station["kind"]) for station in stations}) == 1
    return Recording(
        name=store.folder.name, scans=scans, station=stations[-1] if one_station else None
    )


def _stored_scan(store: StoreReader, scan: Scan) -> RecordedScan:
    traces = [
        RecordedTrace(
            place=f"{store.folder}, scan {scan.id}, path {target.path}",
            target=target.model_copy(update={"scope_input": 1, "recorded_fault": quality.fault}),
            time=time,
            timed_from_trigger=False,
            shots=1,
            shots_at=(Locator(file=store.folder, row=waveform_id),),
        )
        for waveform_id, (target, time, quality) in store.headers(scan.id).items()
    ]
    return RecordedScan(
        name=scan.provenance.name or str(scan.id),
        recorded_at=scan.provenance.recorded_at or scan.started_at,
        temperature_c=scan.provenance.temperature_c,
        stopped_because=None if scan.state == "complete" else scan.stopped_because or "unfinished",
        traces=tuple(traces),
    )
