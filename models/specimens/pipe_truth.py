"""What a simulated pipe is really like. Analysis never sees this."""

from typing import Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat

from ..physics.steering import Balance
from ..schema import Schema

Shape = Literal["corrosion", "dent", "groove", "hole", "pipe_end", "weld"]


class Feature(Schema):
    label: Shape
    """What it is."""
    distance_m: float
    """To its middle; negative is backward."""
    cross_section_percent: float = Field(22, gt=0, le=90)
    """The greatest change of the wall's area: a gain at a weld, else a loss. An end has none."""
    length_mm: PositiveFloat | None = None
    """Along the pipe. The default suits the label and the wavelength."""
    seed: NonNegativeInt = 0
    """Chooses the rough profile of corrosion, and how a defect lies around the pipe."""


class PipeTruth(Schema):
    features: tuple[Feature, ...] = ()
    """A side without a `pipe_end` goes on for ever."""
    temperature_c: float = 20.0
    """Changes the velocity."""
    attenuation_db_per_m: NonNegativeFloat | None = None
    """The default is the stated one."""
    roughness_percent: NonNegativeFloat = 0.28
    """Coherent noise from the wall, RMS, as a share of a full reflection."""
    spacing_error_percent: float = Field(0.0, gt=-50, lt=50)
    """How much further apart the coils are than stated."""
    transmit: Balance = Balance()
    """The real mismatch of the amplifiers."""
    receive: Balance = Balance()
    """The real mismatch of the receivers."""
    dead_coils: tuple[Literal[1, 2], ...] = ()
    """These neither send nor receive."""
    coupling: NonNegativeFloat = 1.0
    """Scales every echo; 0 is a strip that has come off the pipe."""
    delay_s: NonNegativeFloat = 0.0
    """The real delay of the electronics, out and back."""
    ring_down_cycles: PositiveFloat = 4.0
    """How long after the burst the coils take to fall by 60 dB."""
