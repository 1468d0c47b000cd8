"""Chooses the scans and the format of an export."""

import re
from collections.abc import Callable, Iterable, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

from ...models.errors import BadInput
from ..data import DataFolder, open_data
from ..monitoring.baselines import baseline_at
from ..recordings.exported import Cover, scan_key
from ..recordings.stored import origins_of
from .containers import write_hdf5, write_mat
from .destination import whole_or_nothing
from .folders import write_csv, write_manifest

_WRITERS = {"hdf5": write_hdf5, "mat": write_mat, "csv": write_csv, "manifest": write_manifest}
_SUFFIXES = {".h5": "hdf5", ".hdf5": "hdf5", ".mat": "mat"}


def export_scans(
    folder: Path,
    out: Path | None = None,
    file_format: str | None = None,
    scans: Sequence[str] = (),
    results_only: bool = False,
    replace: bool = False,
    track: Callable[[Sequence[int], str], Iterable[int]] = lambda items, _: items,
) -> dict[str, Any]:
    """`scans` are as typed: `7`, `3-9` or `last`. Says what was written."""
    file_format, out = _format_and_name(folder, out, file_format)
    with open_data(folder) as data, data.store.snapshot():
        chosen = _chosen(data, scans)
        added = [] if results_only else _missing_baseline(data, chosen)
        ids = sorted(chosen + added)
        query = "SELECT 1 FROM waveforms WHERE scan = ? LIMIT 1"
        sampled = [] if results_only else [it for it in ids if data.store.rows(query, it)]
        cover = Cover(
            software_version=version("toneburst"),
            scans=tuple(map(scan_key, sampled)),
            origins=tuple(origins_of(data.store, sampled or ids)),
        )
        with whole_or_nothing(out, replace) as unfinished:
            _WRITERS[file_format](unfinished, map(data.scan, track(ids, "Exporting")), cover)
        sources = sorted({data.scan(it).source for it in ids})
    return {
        "out": str(out),
        "format": file_format,
        "scans": len(ids),
        "scans_with_waveforms": len(sampled),
        "sources": sources,
        "baseline_added": added,
    }


def _missing_baseline(data: DataFolder, chosen: list[int]) -> list[int]:
    """Without it, a replay could call a scan healthy whose damage shows only as a change."""
    baseline = baseline_at(data.store, data.store.scan(chosen[-1]))
    members = set(baseline.scans if baseline else ())
    return sorted(it for it in members.difference(chosen) if it < chosen[-1])


def _format_and_name(folder: Path, out: Path | None, chosen: str | None) -> tuple[str, Path]:
    if out is None:
        chosen = chosen or "hdf5"
        suffix = next((it for it, name in _SUFFIXES.items() if name == chosen), f"-{chosen}")
        return chosen, Path(f"{folder.resolve().name}-export{suffix}")
    implied = _SUFFIXES.get(out.suffix.lower())
    chosen = chosen or implied or ("csv" if out.suffix.lower() == ".csv" else "manifest")
    if implied != (chosen if chosen in _SUFFIXES.values() else None):
        raise BadInput(
            f"{out}: does not suit --format {chosen}; HDF5 files end in .h5, MAT files in .mat, "
            "and the other formats are folders"
        )
    return chosen, out.resolve() if out.name in ("", "..") else out


def _chosen(data: DataFolder, choices: Sequence[str]) -> list[int]:
    folder, ids = data.store.folder, data.ids
    if not ids:
        raise BadInput(f"{folder}: holds no scans yet; run one first")
    chosen: set[int] = set()
    for choice in (part.strip().lower() for it in choices for part in it.split(",")):
        found = re.fullmatch(r"(\d{1,18})(?:-(\d{1,18}))?", choice.replace("last", str(ids[-1])))
        if not found:
            raise BadInput(f"--scan {choice}: give a number, a range such as 3-9, or `last`")
        matching = [it for it in ids if int(found[1]) <= it <= int(found[2] or found[1])]
        if not matching:
            raise BadInput(f"{folder}: has no scan {choice}; its scans are {ids[0]} to {ids[-1]}")
        chosen.update(matching)
    return sorted(chosen) or ids
