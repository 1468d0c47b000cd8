"""What a scan needs of a stage: two axes, and for a contact probe a third that lifts it."""

from collections.abc import Sequence
from typing import ClassVar, Literal, NamedTuple, Protocol, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, model_validator

from ...models.schema import Interval, Point, Schema
from ..instrument import Instrument, InstrumentError, InstrumentSettings

X, Y, LIFT = range(3)


class PositionLost(InstrumentError):
    """The stage has to be homed."""


class Lift(Schema):
    raised_mm: float
    """What the lift axis reads with the probe clear of the specimen. Home must be on this side."""
    lowered_mm: float
    """What it reads with the probe pressed on the specimen."""

    @model_validator(mode="after")
    def _differ(self) -> Self:
        if self.raised_mm == self.lowered_mm:
            raise ValueError("`raised_mm` and `lowered_mm` must differ")
        return self


class StageSettings(InstrumentSettings):
    by_hand: ClassVar[bool] = False

    origin_mm: Point
    """What the x and y axes read when the stage is at the specimen's origin."""
    swap_axes: bool = False
    """Whether the stage's x axis runs along the specimen's y, and its y along x."""
    direction: tuple[Literal[1, -1], Literal[1, -1]] = (1, 1)
    """For the stage's x and y axes, -1 where one runs against the specimen's coordinate."""
    travel_mm: tuple[Interval, Interval] | None = None
    """Limits of the x and y axes, where they are tighter than the controller's own."""
    tolerance_mm: PositiveFloat = 0.05
    """How far an axis may read from where it was sent."""
    settle_s: NonNegativeFloat = 0.1
    """The wait after a move, for vibration to die and couplant to spread."""
    lift: Lift | None = None
    """For a contact probe, which is raised before every move."""
    reseats: int = Field(2, ge=0, le=10)
    """How often a poorly coupled probe is put down again."""
    least_coupling: float = Field(0.35, ge=0, lt=1)
    """Coupling is poor below this share of the signal at earlier positions."""

    def axes_mm(self, specimen_mm: Point) -> Point:
        along_mm = specimen_mm[::-1] if self.swap_axes else specimen_mm
        x_mm, y_mm = (self.origin_mm[it] + self.direction[it] * along_mm[it] for it in (X, Y))
        return x_mm, y_mm

    def specimen_mm(self, axes_mm: Sequence[float]) -> Point:
        x_mm, y_mm = (self.direction[it] * (axes_mm[it] - self.origin_mm[it]) for it in (X, Y))
        return (y_mm, x_mm) if self.swap_axes else (x_mm, y_mm)


class Axis(NamedTuple):
    travel_mm: Interval
    home_mm: float
    speed_mm_per_s: float
    homing_speed_mm_per_s: float
    ramp_s: float
    """From rest to full speed."""


class Stage(Instrument, Protocol):
    """Positions are the axes' own readings. `Positioner` adds limits, deadlines and checks."""

    axes: Sequence[Axis]
    """X, Y and, if the settings have a `lift`, LIFT."""

    def start_homing(self, axes: Sequence[int]) -> None:
        """Asked for LIFT first, and for X and Y once that has come to rest."""

    def start_move(self, targets_mm: dict[int, float]) -> None: ...

    def moving(self) -> bool:
        """False once the motion has ended, well or badly."""

    def position_mm(self) -> Sequence[float]:
        """Raises PositionLost if the readings cannot be believed."""

    def stop(self) -> None: ...
