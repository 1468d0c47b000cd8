"""What a scan needs of an oscilloscope."""

from dataclasses import dataclass
from typing import Literal, Protocol

from ...models.schema import Floats, Schema
from ...models.signal.timebase import TimeBase
from ..instrument import Instrument


class Trigger(Schema):
    source: Literal["AUX", "CH1", "CH2", "CH3", "CH4"] = "AUX"
    """The scope input that carries the source's sync pulse."""
    level_v: float = 1.4
    slope: Literal["rising", "falling"] = "rising"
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


@dataclass(frozen=True)
class Frames:
    volts: Floats
    """(frame, sample)"""
    time: TimeBase
    """As the scope reports it, which need not be what was asked."""
    rails_v: tuple[float, float]
    """A sample at or past either of these is clipped."""


class Scope(Instrument, Protocol):
    def configure(self, capture: Capture) -> None: ...

    def arm(self) -> None:
        """Returns once a trigger will be accepted."""

    def wait(self, timeout_s: float) -> None:
        """Returns once every frame has been taken."""

    def fetch(self, scope_input: int) -> Frames: ...
