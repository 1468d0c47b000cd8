"""HDF5 and MAT exports: a group or a struct for each scan, laid out alike."""

import json
import math
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from ...models.errors import BadInput
from ..data import ScanData
from ..recordings.exported import COVER, INDEX, VOLTS, Cover, scan_key
from .tables import as_columns, as_recorded, result_tables, waveform_rows

# MATLAB reads no larger variable from this version of the format.
_MOST_MAT_BYTES = 2_000_000_000


def write_hdf5(file: Path, scans: Iterable[ScanData], cover: Cover) -> None:
    import h5py

    def fill(group: Any, tree: dict[str, Any]) -> None:
        for name, value in tree.items():
            if isinstance(value, dict):
                fill(group.create_group(name), value)
            elif isinstance(value, np.ndarray):
                text = value.dtype == object
                group.create_dataset(name, data=value, dtype=h5py.string_dtype() if text else None)
            else:
                group.attrs[name] = value

    kept = set(cover.scans)
    with h5py.File(file, "w", libver=("v108", "v110"), track_order=True, locking=False) as root:
        root[COVER] = cover.model_dump_json()
        root.attrs["source"] = ", ".join(sorted({origin.source for origin in cover.origins}))
        for scan in scans:
            group = root.create_group(key := scan_key(scan.id))
            fill(group, _tree(scan))
            if key in kept:
                group[INDEX] = _index(scan)
                count, samples = scan.shape
                volts = group.create_dataset(
                    VOLTS,
                    (count, samples),
                    "<f4",
                    chunks=(1, min(samples, 100_000)),
                    fletcher32=True,
                    fillvalue=np.nan,
                )
                for row, values in enumerate(scan.each_volts()):
                    volts[row, : len(values)] = values


def write_mat(file: Path, scans: Iterable[ScanData], cover: Cover) -> None:
    from scipy.io import savemat

    kept = set(cover.scans)
    with file.open("wb") as opened:
        savemat(opened, {COVER: _ascii(cover.model_dump_json())})
        for scan in scans:
            tree = _tree(scan)
            if (key := scan_key(scan.id)) in kept:
                if 4 * math.prod(scan.shape) > _MOST_MAT_BYTES:
                    raise BadInput(f"scan {scan.id} is too large for a MAT file; export it as HDF5")
                tree |= {VOLTS: scan.volts, INDEX: _ascii(_index(scan))}
            savemat(opened, {key: tree}, long_field_names=True, oned_as="column")


def _tree(scan: ScanData) -> dict[str, Any]:
    tables = result_tables(scan)
    (about,) = tables.pop("scans")
    tables["waveforms"] = waveform_rows(scan)
    tree = {_identifier(key): value for key, value in about.items() if value is not None}
    for table, rows in tables.items():
        columns = {
            _identifier(name): it for name, it in as_columns(rows) if name not in ("scan", "source")
        }
        if columns:
            tree[table] = columns
    if maps := scan.maps:
        tree["maps"] = {
            _identifier(name): {
                "values": it.values,
                "x_mm": np.array(it.x_mm),
                "y_mm": np.array(it.y_mm),
            }
            for name, it in maps.items()
        }
    return tree


def _index(scan: ScanData) -> str:
    return as_recorded(scan).model_dump_json(exclude_none=True)


def _identifier(name: str) -> str:
    """One that MATLAB accepts as a field."""
    return re.sub(r"^(?=[^A-Za-z])", "x", re.sub(r"\W", "_", name, flags=re.ASCII))[:63]


def _ascii(text: str) -> str:
    """MATLAB and Octave differ on how long other text is."""
    return json.dumps(json.loads(text), separators=(",", ":"))
