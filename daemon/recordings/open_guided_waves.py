"""Folders of the Open Guided Waves plate (Moll et al., 2019), read as a recording.

A scan is a folder with one file for each frequency. The layout is the one that public readers of
the data set use; this has not been tried on the data set's own files.
"""

import re
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

import numpy as np

from ...models.errors import BadInput
from .files import naming, read_channels
from .indexing import index_scans
from .manifest import Row
from .recording import Recording

SIGNALS = "pitchcatch/catch"

_FILE = re.compile(r"pc_f(\d+)kHz\.h5")
_COMMAND = "command/pitchcatch"
_TRANSDUCERS_MM = [(x_mm, y_mm) for y_mm in (470, 30) for x_mm in range(450, 49, -80)]
_POSITIONS, _POSITIONS_TO_A_REGION = 28, 4


def is_open_guided_waves(path: Path) -> bool:
    return next(_files(path), None) is not None


def open_guided_waves(path: Path) -> Recording:
    """`path` is one file, one scan's folder, or a folder up to two levels above those."""
    scans: dict[Path, list[Path]] = {}
    # Folders are named after their time first.
    for file in sorted(_files(path.resolve()), key=lambda it: (it.parent.name, len(it.name), it)):
        scans.setdefault(file.parent, []).append(file)
    rows = (dict(row for file in files for row in _rows(file)) for files in scans.values())
    return Recording(path.resolve().name, index_scans(path, rows))


def _files(path: Path) -> Iterator[Path]:
    patterns = ("pc_f*", "*/pc_f*", "*/*/pc_f*")
    candidates = (file for it in patterns for file in path.glob(it)) if path.is_dir() else [path]
    return (file for file in candidates if _FILE.fullmatch(file.name))


def _rows(file: Path) -> Iterator[tuple[str, Row]]:
    from .formats.hdf5 import open_tree

    counts = {channel.name: len(channel.volts) for channel in read_channels(file)}
    with naming(file), open_tree(file) as root:
        try:
            pairs = np.asarray(root[f"{_COMMAND}/channels"])
            rate_hz, frequency_hz = (
                np.asarray(root[f"{_COMMAND}/{name}_frequency"], float).item()
                for name in ("sampling", "signal")
            )
            degrees_c = np.asarray(root.get("Temperature/values", ()), float)
        except (KeyError, TypeError, ValueError):
            pairs, rate_hz, frequency_hz = np.zeros(0), 0, 0
    if not (
        pairs.shape == (counts.get(SIGNALS), 2)
        and np.isin(pairs, range(len(_TRANSDUCERS_MM))).all()
        and 0 < 2 * frequency_hz < rate_hz < np.inf
    ):
        raise BadInput(
            f"{file}: an Open Guided Waves file has {SIGNALS}, and in {_COMMAND} its `channels` "
            "(from 0 to 11), `sampling_frequency` and `signal_frequency`; copy it again, or "
            "describe it in a manifest.csv"
        )
    degrees_c = degrees_c[np.isfinite(degrees_c)]
    for number, (sender, receiver) in enumerate(pairs.astype(int).tolist()):
        (tx_x_mm, tx_y_mm), (rx_x_mm, rx_y_mm) = _TRANSDUCERS_MM[sender], _TRANSDUCERS_MM[receiver]
        row = Row(
            scan=file.parent.name,
            path=f"T{sender + 1}-T{receiver + 1}",
            file=str(file),
            array=SIGNALS,
            row=number,
            frequency_hz=frequency_hz,
            sample_rate_hz=rate_hz,
            t0_s=0,
            tx_x_mm=tx_x_mm,
            tx_y_mm=tx_y_mm,
            rx_x_mm=rx_x_mm,
            rx_y_mm=rx_y_mm,
            time=_time(file.parent),
            temperature_c=float(degrees_c.mean()) if degrees_c.size else None,
            label=_label(file.parent),
        )
        yield f"{file}, row {number}", row


def _time(folder: Path) -> str | None:
    try:
        return datetime.fromisoformat(folder.name.partition("_")[0]).isoformat()
    except ValueError:
        return None


def _label(folder: Path) -> str | None:
    """The temperature set names the state in the folder above the scans."""
    for name in (folder.name, folder.parent.name):
        if re.search(r"_(baseline(_\d+)?|udam)$", name):
            return "pristine"
        if (found := re.search(r"_D(\d+)$", name)) and 1 <= int(found[1]) <= _POSITIONS:
            return f"region_{(int(found[1]) - 1) // _POSITIONS_TO_A_REGION + 1}"
    return None
