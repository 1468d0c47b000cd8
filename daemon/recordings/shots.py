"""Fetches the samples that a recording points to."""

from collections.abc import Sequence
from contextlib import closing

import numpy as np

from ...models.schema import Floats
from ..store.reader import StoreReader
from .files import read_channels
from .recording import Locator


def load_shots(locators: Sequence[Locator]) -> Floats:
    """In volts, as (shot, sample)."""
    return np.concatenate([_load(locator) for locator in locators], dtype=np.float32)


def _load(locator: Locator) -> Floats:
    if locator.file.is_dir() and locator.row is not None:
        with closing(StoreReader(locator.file)) as store:
            return store.waveform(locator.row).volts[None]
    frames = read_channels(locator.file)[locator.channel].volts
    return frames if locator.row is None else frames[locator.row, None]
