"""Exports as folders: tables of results, and a manifest with its samples as CSV or NumPy files."""

import csv
import itertools
import json
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Any
from urllib.parse import quote

import numpy as np

from ...models.schema import Floats
from ...models.signal.timebase import TimeBase
from ..data import ScanData
from ..recordings import manifest
from ..recordings.cells import guarded
from ..recordings.exported import COVER_FILE, Cover, scan_key
from ..records import Map
from .tables import RESULTS, Rows, result_tables, waveform_rows

# A CSV file has a column for each waveform, so these bound what is held at once.
_MOST_COLUMNS, _MOST_VALUES = 250, 2_000_000
_VALUES_AT_ONCE = 100_000

_SampleWriter = Callable[[Path, ScanData, Rows], None]


def write_manifest(folder: Path, scans: Iterable[ScanData], cover: Cover) -> None:
    _write(folder, scans, cover, _samples_as_npy)


def write_csv(folder: Path, scans: Iterable[ScanData], cover: Cover) -> None:
    _write(folder, scans, cover, _samples_as_csv)


def _write(folder: Path, scans: Iterable[ScanData], cover: Cover, samples: _SampleWriter) -> None:
    folder.mkdir()
    kept, names = set(cover.scans), set()
    with ExitStack() as stack:
        tables = {
            name: _Table(stack.enter_context(tempfile.TemporaryFile("w+", dir=folder)))
            for name in (*RESULTS, "manifest")
        }
        for scan in scans:
            results = result_tables(scan)
            for name, rows in results.items():
                tables[name].add(rows)
            if maps := scan.maps:
                (folder / "maps").mkdir(exist_ok=True)
                _save_maps(folder / "maps", scan, maps)
            if scan_key(scan.id) in kept:
                # Two replays of one recording give their scans the same names.
                name = (about := results["scans"][0])["name"]
                while name in names:
                    name = f"{name} ({scan.id})"
                names.add(name)
                rows = _manifest_rows(scan, about | {"scan": name})
                (folder / "waveforms").mkdir(exist_ok=True)
                samples(folder, scan, rows)
                tables["manifest"].add(rows)
        for name in RESULTS:
            # Without the mark, Excel takes the text for a local code page.
            tables[name].save(folder / f"{name}.csv", "utf-8-sig")
        if kept:
            tables["manifest"].save(folder / manifest.FILE_NAME, "utf-8")
    (folder / COVER_FILE).write_text(cover.model_dump_json(indent=1), encoding="utf-8")


class _Table:
    """Rows wait in a file until all of the columns are known."""

    def __init__(self, waiting: IO[str]) -> None:
        self._waiting = waiting
        self._filled: dict[str, bool] = {"scan": True, "source": True}

    def add(self, rows: Rows) -> None:
        for row in rows:
            for key, value in row.items():
                self._filled[key] = self._filled.get(key) or value is not None
            self._waiting.write(json.dumps(row) + "\n")

    def save(self, file: Path, encoding: str) -> None:
        columns = [name for name, filled in self._filled.items() if filled]
        self._waiting.seek(0)
        with file.open("w", encoding=encoding, newline="") as opened:
            writer = csv.writer(opened)
            writer.writerow(map(guarded, columns))
            for row in map(json.loads, self._waiting):
                writer.writerow(guarded(row.get(name)) for name in columns)


def _manifest_rows(scan: ScanData, about: dict[str, Any]) -> Rows:
    shared = {key: about[key] for key in ("scan", "source", "time", "stopped_because")}
    takes: Counter[object] = Counter()
    rows = []
    for row in waveform_rows(scan):
        key = row["path"].strip(), row["frequency_hz"], row["channel"]
        known = {name: it for name, it in row.items() if name in manifest.Row.model_fields}
        if known["temperature_c"] is None:
            known["temperature_c"] = about["temperature_c"]
        rows.append(known | shared | {"take": takes[key] or None})
        takes[key] += 1
    return rows


def _runs(scan: ScanData, key: Callable[[TimeBase], object]) -> Iterator[list[int]]:
    """The positions of neighbouring waveforms that can share a file."""
    positions = range(len(scan.waveforms))
    for _, run in itertools.groupby(positions, lambda at: key(scan.waveforms[at].header.time)):
        yield list(run)


def _samples_as_npy(folder: Path, scan: ScanData, rows: Rows) -> None:
    volts = scan.each_volts()
    for number, run in enumerate(_runs(scan, lambda time: time.samples), 1):
        name = f"waveforms/{scan_key(scan.id)}_{scan.source}_{number}.npy"
        shape = len(run), scan.waveforms[run[0]].header.time.samples
        with (folder / name).open("wb") as opened:
            header = {"descr": "<f4", "fortran_order": False, "shape": shape}
            np.lib.format.write_array_header_1_0(opened, header)
            for row, at in enumerate(run):
                opened.write(next(volts).astype("<f4", copy=False).data)
                rows[at] |= {"file": name, "row": row}


def _samples_as_csv(folder: Path, scan: ScanData, rows: Rows) -> None:
    volts, numbers = scan.each_volts(), itertools.count(1)
    for run in _runs(scan, lambda time: time):
        time = scan.waveforms[run[0]].header.time
        width = min(max(_MOST_VALUES // time.samples, 1), _MOST_COLUMNS)
        for first in range(0, len(run), width):
            name = f"waveforms/{scan_key(scan.id)}_{scan.source}_{next(numbers)}.csv"
            # Headings are ours: a path's name could read as a unit, or as the time.
            headings = {at: f"waveform_{at + 1}_v" for at in run[first : first + width]}
            for at, heading in headings.items():
                rows[at] |= {"file": name, "array": heading}
            columns = [time.times_s(), *itertools.islice(volts, len(headings))]
            _save_numbers(folder / name, ["time_s", *headings.values()], columns)


def _save_maps(folder: Path, scan: ScanData, maps: dict[str, Map]) -> None:
    for name, image in maps.items():
        height, width = image.values.shape
        x_mm, y_mm = np.meshgrid(np.linspace(*image.x_mm, width), np.linspace(*image.y_mm, height))
        file = folder / f"{scan_key(scan.id)}_{scan.source}_{quote(name, safe='')}.csv"
        _save_numbers(
            file, ["x_mm", "y_mm", "value"], [it.ravel() for it in (x_mm, y_mm, image.values)]
        )


def _save_numbers(file: Path, headings: list[str], columns: list[Floats]) -> None:
    """Nine digits give back every single-precision number exactly."""
    line = ",".join("%.9g" if it.dtype == np.float32 else "%.13g" for it in columns) + "\n"
    with file.open("w", encoding="utf-8") as opened:
        opened.write(",".join(headings) + "\n")
        step = max(_VALUES_AT_ONCE // len(columns), 1)
        for first in range(0, len(columns[0]), step):
            block = np.column_stack([it[first : first + step] for it in columns])
            opened.write(line * len(block) % tuple(block.ravel().tolist()))
