"""The sections that only a pipe's station file has."""

from typing import Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat

from ....models.physics.steering import Balance, Drive
from ....models.schema import Band, Schema
from ...station.schema import Acquisition, AnalysisSettings

ScopeInput = Literal[1, 2, 3, 4]


class Excitation(Schema):
    frequency_hz: PositiveFloat
    """The main frequency, at which echoes are named."""
    other_frequencies_hz: tuple[PositiveFloat, ...] = Field((), max_length=15)
    """Also scanned, since a defect can reflect little at one wavelength."""
    cycles: float = Field(5, ge=3, le=30)
    """Under one Hann window."""
    amplitude_v: PositiveFloat = 1.0
    """The burst's peak at the generator's output."""
    drive: Drive = "inverted_delay"
    """`inverted_delay` cancels the whole band; `carrier_shift`, the paper's, only the carrier."""
    quiet_s: PositiveFloat | None = None
    """The least time between shots. The default lets the last one's echoes fall by 60 dB."""

    @property
    def frequencies_hz(self) -> tuple[float, ...]:
        return tuple(dict.fromkeys((self.frequency_hz, *self.other_frequencies_hz)))


class Transducer(Schema):
    """Two coils. Forward is from coil 1, on generator channel 1, toward coil 2."""

    spacing_mm: PositiveFloat | None = None
    """Between the coils' centres. The default is a quarter wavelength at the main frequency."""
    scope_inputs: tuple[ScopeInput, ScopeInput] = (1, 2)
    """Where coil 1 and coil 2 are heard."""
    ring_down_cycles: NonNegativeFloat = 6.0
    """How long the coils ring after the burst. With the burst, it makes the dead zone."""
    full_echo_v: PositiveFloat | None = None
    """A full reflection beside the coils, at the scope. Declared features refine or replace it."""
    delay_s: float = 0.0
    """How much the electronics delay an echo, out and back."""
    transmit: Balance = Balance()
    """The amplifiers' mismatch, which the drive makes up for. `calibrate` measures it."""
    receive: Balance = Balance()
    """The receivers' mismatch, which analysis makes up for. `calibrate` measures it."""


class Electronics(Schema):
    """Every voltage and current is a peak."""

    amplifier_gain: PositiveFloat
    """Volts at a coil for each volt that the generator is set to."""
    amplifier_limit_v: PositiveFloat
    """The most that the amplifier may put out."""
    amplifier_limit_a: PositiveFloat
    """The most current that it may put out."""
    load_ohm: PositiveFloat
    """A coil's lowest impedance over the frequencies scanned."""
    coil_limit_v: PositiveFloat
    """The most that a coil withstands."""
    protection_limit_v: PositiveFloat
    """The most that the receive protection withstands."""
    protection_clamp_v: PositiveFloat
    """The most that it lets through to the scope."""
    scope_limit_v: PositiveFloat = 5.0
    """The most that a scope input withstands. The default is safe at 50 ohm too."""


class PipeAcquisition(Acquisition):
    shots: int = Field(50, ge=1, le=10_000)
    """How many shots are averaged for each direction and frequency."""


class PipeAnalysisSettings(AnalysisSettings):
    band_hz: Band | None = None
    """The band filter's edges at the main frequency. The default is the burst's main lobe."""
    call_level_percent: float = Field(2.0, gt=0, le=25)
    """Echoes over this share of a full reflection are reported."""
    required_range_m: PositiveFloat | None = None
    """A healthy scan must see this far each way, or to an end. It must also pass every weld."""
    time_zero: Literal["burst_start", "burst_centre"] = "burst_start"
    """What a recording's times count from. A scan's count from the burst's start."""
