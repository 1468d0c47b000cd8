"""What a scan needs of a two-axis stage."""

from typing import Literal, Protocol

from pydantic import NonNegativeFloat

from ...models.schema import Interval, Point
from ..instrument import Instrument, InstrumentSettings

Travel = tuple[Interval, Interval]


class StageSettings(InstrumentSettings):
    origin_mm: Point
    """What the axes read when the stage is at the specimen's origin."""
    direction: tuple[Literal[1, -1], Literal[1, -1]] = (1, 1)
    """-1 for an axis that runs against the specimen's x or y."""
    travel_mm: Travel | None = None
    """Limits of each axis, where they are tighter than the controller's own."""
    settle_s: NonNegativeFloat = 0.1
    """The wait after a move, for vibration to die."""

    def axes_mm(self, specimen_mm: Point) -> Point:
        return (
            self.origin_mm[0] + self.direction[0] * specimen_mm[0],
            self.origin_mm[1] + self.direction[1] * specimen_mm[1],
        )


class Stage(Instrument, Protocol):
    """Positions here are the axes' own readings, not specimen coordinates."""

    travel_mm: Travel

    def start_move(self, axes_mm: Point) -> None:
        """Homes first if the stage does not know where it is."""

    def finish_move(self) -> None:
        """Returns once the stage is at rest where it was sent."""

    def stop(self) -> None: ...
