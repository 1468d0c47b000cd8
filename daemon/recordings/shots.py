"""Fetches the samples that a recording points to."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np

from ...models.schema import Floats
from ..store import database
from ..store.reader import StoreReader
from .exported import exported_volts
from .files import read_channels
from .recording import Locator


def load_shots(locators: Sequence[Locator]) -> Floats:
    """In volts, as (shot, sample)."""
    return np.concatenate([_load(locator) for locator in locators], dtype=np.float32)


def _load(at: Locator) -> Floats:
    if at.exported_scan:
        return exported_volts(at)
    if at.file.is_dir() and at.row is not None:
        store = _store(at.file, (at.file / database.FILE_NAME).stat().st_ino)
        return store.waveform(at.row).volts[None]
    frames = read_channels(at.file)[at.channel].volts
    if at.column is not None:
        return frames[None, :, at.column]
    return frames if at.row is None else frames[at.row, None]


@lru_cache(maxsize=1)
def _store(folder: Path, _inode: int) -> StoreReader:
    return StoreReader(folder)
