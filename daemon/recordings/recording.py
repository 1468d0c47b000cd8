"""A recording is an index: it says where each trace's samples are, without holding them."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...models.schema import Floats, Schema
from ...models.signal.timebase import TimeBase
from ..records import Target


@dataclass(frozen=True)
class Channel:
    """What one file holds for one channel."""

    name: str
    volts: Floats
    """(frame, sample)"""
    sample_rate_hz: float | None = None
    """None for a plain array, whose rows need not be shots of the same thing."""
    t0_s: float = 0.0
    peak_detected: bool = False


class Locator(Schema):
    file: Path
    channel: int = 0
    """An index into the file's channels."""
    row: int | None = None
    """One frame, or all of them. In a data folder, the waveform's id."""


class RecordedTrace(Schema):
    place: str
    """Where the recording defines it, for messages."""
    target: Target
    time: TimeBase
    timed_from_trigger: bool
    """True of a scope's own files; other times count from the launch of the wave."""
    shots: int
    shots_at: tuple[Locator, ...]
    label: str | None = None
    """The truth, for training and evaluation. It is never passed to analysis."""


class RecordedScan(Schema):
    name: str | None = None
    recorded_at: str | None = None
    temperature_c: float | None = None
    stopped_because: str | None = None
    traces: tuple[RecordedTrace, ...]


class Recording(Schema):
    name: str
    scans: tuple[RecordedScan, ...]
    station: dict[str, Any] | None = None
    """The settings that it was made with, if it has one set of them."""
