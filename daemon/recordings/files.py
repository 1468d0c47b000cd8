"""Reads any file of samples, by its suffix."""

import math
import re
from functools import lru_cache
from importlib import import_module
from pathlib import Path

from ...models.errors import BadInput
from .recording import Channel

_FORMATS = {".npy": "npy", ".isf": "isf", ".csv": "tektronix_csv", ".wfm": "wfm"}


def read_channels(file: Path) -> list[Channel]:
    if file.suffix.lower() not in _FORMATS:
        raise BadInput(f"{file}: not a kind of file that can be read: {', '.join(_FORMATS)}")
    try:
        status = file.stat()
        return _read(file, status.st_mtime_ns, status.st_size)
    except OSError as error:
        raise BadInput(f"{file}: {error.strerror}; check the name") from None
    except ValueError as error:
        raise BadInput(f"{file}: {error}") from None


def sample_files(folder: Path) -> list[Path]:
    """In natural order, where 2 comes before 10."""
    files = [
        file
        for file in folder.rglob("*")
        if file.suffix.lower() in _FORMATS
        and file.name.lower() != "manifest.csv"
        and not file.name.startswith(".")
        and file.is_file()
    ]
    return sorted(files, key=lambda file: _natural(file.relative_to(folder).as_posix()))


# A manifest names the same file in row after row.
@lru_cache(maxsize=2)
def _read(file: Path, *_version: int) -> list[Channel]:
    reader = import_module(f".formats.{_FORMATS[file.suffix.lower()]}", __package__)
    channels: list[Channel] = reader.read(file)
    for channel in channels:
        if channel.volts.size == 0:
            raise ValueError("has no samples; save it again")
        rate_hz = channel.sample_rate_hz
        if rate_hz is not None and not (0 < rate_hz < math.inf and math.isfinite(channel.t0_s)):
            raise ValueError("its time base is damaged; save it again")
    return channels


def _natural(name: str) -> list[str | int]:
    parts = re.split(r"(\d+)", name.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)]
