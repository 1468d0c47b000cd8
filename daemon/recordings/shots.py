"""Fetches the samples that a recording points to."""

from collections.abc import Sequence

import numpy as np

from ...models.schema import Floats
from .exported import exported_volts
from .files import read_channels
from .recording import Locator
from .stored import reader_of


def load_shots(locators: Sequence[Locator]) -> Floats:
    """In volts, as (shot, sample)."""
    return np.concatenate([_load(locator) for locator in locators], dtype=np.float32)


def _load(at: Locator) -> Floats:
    if at.exported_scan:
        return exported_volts(at)
    if at.file.is_dir() and at.row is not None:
        return reader_of(at.file).waveform(at.row).volts[None]
    frames = read_channels(at.file)[at.channel].volts
    if at.column is not None:
        return frames[None, :, at.column]
    return frames if at.row is None else frames[at.row, None]
