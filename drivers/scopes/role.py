"""What a scan needs of an oscilloscope."""

from dataclasses import dataclass
from typing import Literal, Protocol

import numpy as np

from ...models.schema import Floats, Schema
from ...models.signal.timebase import TimeBase
from ..instrument import Instrument


class Trigger(Schema):
    source: Literal["AUX", "CH1", "CH2", "CH3", "CH4"] = "AUX"
    """The scope input that carries the source's sync pulse."""
    level_v: float = 1.4
    """The voltage at which the sync pulse triggers the scope."""
    slope: Literal["rising", "falling"] = "rising"
    """Which edge of the sync pulse does."""
    delay_s: float = 0.0
    """From the sync edge to the launch of the wave. Stored times count from the launch."""


@dataclass(frozen=True)
class Capture:
    time: TimeBase
    """Counted from the trigger."""
    range_v: dict[int, float]
    """For each input to record, the largest voltage of either sign that must fit."""
    frames: int
    trigger: Trigger
    opening: int = 0
    """How many of the first frames may be weak, and so must stay out of a scope's own average."""


@dataclass(frozen=True)
class Frames:
    volts: Floats
    """(frame, sample)"""
    time: TimeBase
    """As the scope reports it. It covers what was asked, at that rate or a higher one."""
    rails_v: tuple[float, float]
    """A sample at or past either of these is clipped."""
    late_s: Floats | None = None
    """How much later than `time` each frame was sampled, if they differ."""
    averaged: int = 0
    """If not zero, the last frame is the scope's mean of this many shots.

    A mean hides clipping, so the frames before it are single shots, taken before and after.
    """

    @property
    def each_late_s(self) -> Floats:
        return np.zeros(len(self.volts)) if self.late_s is None else self.late_s


class Scope(Instrument, Protocol):
    def configure(self, capture: Capture) -> None: ...

    def arm(self) -> None:
        """Returns once a trigger will be accepted."""

    def start_arming(self) -> None:
        """As `arm`, but returns at once."""

    def triggered(self) -> bool:
        """Whether a frame has been taken since arming began."""

    def wait(self, timeout_s: float) -> None:
        """Returns once every frame has been taken. The source fires until then.

        A scope that takes them in several goes has `timeout_s` for each, and misses some shots.
        """

    def fetch(self, scope_input: int) -> Frames: ...
