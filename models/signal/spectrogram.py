"""How a trace's spectrum changes with time."""

from dataclasses import dataclass

import numpy as np

from ..schema import Floats, Point
from .timebase import TimeBase

_COLUMNS, _ROWS = 300, 96
_WINDOW_PERIODS = 14


@dataclass(frozen=True)
class Spectrogram:
    time_s: Point
    frequency_hz: Point
    level_db: Floats
    """(frequency, time), relative to the strongest cell."""


def spectrogram(volts: Floats, time: TimeBase, top_hz: float) -> Spectrogram:
    top_hz = min(top_hz, time.sample_rate_hz / 2)
    length = int(np.clip(_WINDOW_PERIODS * time.sample_rate_hz / top_hz, 8, 8192))
    padded = np.pad(volts - volts.mean(), (length // 2, length - length // 2))
    starts = np.linspace(0, len(volts) - 1, _COLUMNS).astype(int)
    frames = np.lib.stride_tricks.sliding_window_view(padded, length)[starts] * np.hanning(length)
    turns = np.outer(np.linspace(0, top_hz, _ROWS), np.arange(length) / time.sample_rate_hz)
    magnitude = np.abs(np.exp(-2j * np.pi * turns) @ frames.T) + 1e-30
    level_db = 20 * np.log10(magnitude / magnitude.max())
    return Spectrogram((time.t0_s, time.end_s), (0, top_hz), level_db)
