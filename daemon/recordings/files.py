"""Reads any file of samples, by its suffix."""

import math
import re
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from ...models.errors import BadInput
from . import limits
from .recording import Channel

CONTAINERS = {".mat": "mat", ".h5": "hdf5", ".hdf5": "hdf5"}
_TEXT = dict.fromkeys((".csv", ".txt", ".tsv", ".dat", ".asc"), "text")
_FORMATS = {".isf": "isf", ".wfm": "wfm", ".npy": "npy", **_TEXT, **CONTAINERS}
_NOT_SAMPLES = re.compile(r"\.|~\$|manifest\.|readme|notes?\.|licen[cs]e", re.IGNORECASE)

# A manifest names the same few files in row after row.
_KEPT_FILES, _KEPT_BYTES = 32, 200_000_000
_kept: OrderedDict[object, tuple[list[Channel], int]] = OrderedDict()


def read_channels(file: Path) -> list[Channel]:
    with naming(file):
        key = file, version_of(file)
        if key not in _kept:
            channels = _read(file)
            _kept[key] = channels, sum(channel.volts.nbytes for channel in channels)
            while len(_kept) > 2 and (
                len(_kept) > _KEPT_FILES or sum(size for _, size in _kept.values()) > _KEPT_BYTES
            ):
                _kept.popitem(last=False)
        _kept.move_to_end(key)
        return _kept[key][0]


def sample_files(folder: Path) -> list[Path]:
    """In natural order, where 2 comes before 10."""
    files = [
        file
        for file in folder.rglob("*")
        if file.suffix.lower() in _FORMATS and not _NOT_SAMPLES.match(file.name) and file.is_file()
    ]
    return sorted(files, key=lambda file: _natural(file.relative_to(folder).as_posix()))


@contextmanager
def naming(file: Path) -> Iterator[None]:
    """Turns a reader's complaint into a message about the file."""
    try:
        yield
    except OSError as error:
        raise BadInput(f"{file}: {error.strerror or error}; check the name") from None
    except ValueError as error:
        raise BadInput(f"{file}: {error}") from None


def version_of(file: Path) -> tuple[int, ...]:
    status = file.stat()
    return status.st_ino, status.st_mtime_ns, status.st_size


def reader_for(file: Path) -> Any:
    if file.suffix.lower() not in _FORMATS:
        raise ValueError(f"not a kind of file that can be read; save it as {', '.join(_FORMATS)}")
    if not file.is_file():
        raise ValueError("is not a file; check the name")
    return import_module(f".formats.{_FORMATS[file.suffix.lower()]}", __package__)


def _read(file: Path) -> list[Channel]:
    # Samples that overflow are refused by whoever uses them.
    with np.errstate(all="ignore"):
        channels: list[Channel] = reader_for(file).read(file)
    for channel in channels:
        if channel.volts.size == 0:
            raise ValueError("has no samples; save it again")
        if (samples := channel.volts.shape[1]) > limits.MOST_SAMPLES:
            raise ValueError(
                f"has {samples:,} samples to a trace, and the limit is {limits.MOST_SAMPLES:,}; "
                "save a shorter record"
            )
        rate_hz = channel.sample_rate_hz
        if not ((rate_hz is None or 0 < rate_hz < math.inf) and math.isfinite(channel.t0_s)):
            raise ValueError("its time base is damaged; save it again")
    return channels


def _natural(name: str) -> list[str | int]:
    parts = re.split(r"(\d+)", name.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)]
