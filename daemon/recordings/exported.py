"""An export as a recording.

Every export has a `Cover`: a file in a folder, or JSON text named `toneburst` in an HDF5 or MAT
file. There, each scan has its `volts`, one waveform a row, and a `RecordedScan` as JSON.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import ValidationError

from ...models.errors import BadInput
from ...models.schema import Floats, Schema
from . import limits
from .files import CONTAINERS, naming, reader_for, version_of
from .recording import Locator, OnDemand, Origin, RecordedScan, Recording

COVER, COVER_FILE, INDEX, VOLTS = "toneburst", "export.json", "recording", "volts"

_open: dict[object, Any] = {}


class Cover(Schema):
    format: Literal[1] = 1
    software_version: str
    scans: tuple[str, ...]
    """Those that have waveforms here."""
    origins: tuple[Origin, ...]


def scan_key(scan_id: int) -> str:
    return f"scan_{scan_id}"


def is_export(file: Path) -> bool:
    if file.suffix.lower() not in CONTAINERS or not file.is_file():
        return False
    with _reading(file) as tree:
        found = COVER in tree
    if not found:
        _open.clear()
    return found


def open_export(file: Path) -> Recording:
    with _reading(file) as tree:
        cover = Cover.model_validate_json(_text(tree[COVER]))
    if not cover.scans:
        raise BadInput(f"{file}: holds results but no waveforms; export those too")
    scans = OnDemand(cover.scans, lambda key: _scan(file, key))
    for scan in scans:
        for trace in scan.traces:
            volts = exported_volts(trace.shots_at[0])
            if volts.shape != (1, trace.time.samples) or not np.isfinite(volts).all():
                raise BadInput(f"{trace.place}: has NaN or missing samples; export it again")
    return Recording(file.name, scans, cover.origins)


def folder_origins(folder: Path) -> tuple[Origin, ...]:
    file = folder / COVER_FILE
    if not file.is_file():
        return ()
    with naming(file):
        limits.require_file_size(file)
        try:
            return Cover.model_validate_json(file.read_bytes()).origins
        except ValidationError:
            raise ValueError("is damaged, or from a newer toneburst; export it again") from None


def exported_volts(at: Locator) -> Floats:
    with _reading(at.file) as tree:
        volts = tree[f"{at.exported_scan}/{VOLTS}"][at.row, : at.samples]
        return np.asarray(volts, np.float32)[None]


def _scan(file: Path, key: str) -> RecordedScan:
    with _reading(file) as tree:
        scan = RecordedScan.model_validate_json(_text(tree[f"{key}/{INDEX}"]))
        if not 0 < max(trace.time.samples for trace in scan.traces) <= limits.MOST_SAMPLES:
            raise ValueError("its traces are too long")
    whole = file.resolve()
    traces = tuple(
        trace.model_copy(
            update={
                "place": f"{file}, {key}, path {trace.target.path}",
                "shots_at": (
                    Locator(file=whole, exported_scan=key, row=row, samples=trace.time.samples),
                ),
            }
        )
        for row, trace in enumerate(scan.traces)
    )
    return scan.model_copy(update={"traces": traces})


@contextmanager
def _reading(file: Path) -> Iterator[Any]:
    with naming(file):
        tree = _tree(file)
    try:
        yield tree
    except (ValueError, LookupError, TypeError, OSError, RuntimeError):
        _open.clear()
        raise BadInput(f"{file}: is damaged, or from a newer toneburst; copy it again") from None


def _tree(file: Path) -> Any:
    if (key := (file, version_of(file))) not in _open:
        # First, since HDF5 would answer for a rewritten file from the one that is open.
        _open.clear()
        _open[key] = reader_for(file).open_tree(file)
    return _open[key]


def _text(item: Any) -> Any:
    return item if isinstance(item, str) else item[()]
