"""What is really true of a simulated composite plate. Analysis never sees it."""

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat

from ..schema import Schema


class Delamination(Schema):
    x_mm: float
    """Of its centre."""
    y_mm: float
    """Of its centre."""
    diameter_mm: float = Field(10.0, gt=0, le=80)
    """It is a disc."""
    slowing: float = Field(0.25, gt=0, le=0.6)
    """The share of its phase velocity that A0 loses inside."""


class CompositeTruth(Schema):
    damages: tuple[Delamination, ...] = ()
    """Each scatters A0, on the direct paths and on those by way of the edges."""
    temperature_c: float = Field(20.0, ge=-60, le=120)
    """Warmth slows and damps the waves, and changes each transducer's gain and phase."""
    speed: float = Field(0.98, ge=0.7, le=1.3)
    """The plate's speeds at 20 C over those in the station file."""
    anisotropy: float = Field(0.08, ge=0, le=0.3)
    """How far the bending speed swings about its mean with direction."""
    fibre_angle_deg: float = 45.0
    """The stiffest direction, from x."""
    damping_db_per_m: NonNegativeFloat = 12.0
    """Of A0 at 40 kHz and 20 C. It grows in proportion to frequency."""
    edge_reflection: float = Field(0.8, ge=0, le=1)
    """The share of a wave's amplitude that an edge returns."""
    s0_share: NonNegativeFloat = 0.05
    """The amplitude of S0 over that of A0, at 60 kHz and half a metre."""
    bonding_seed: NonNegativeInt = 0
    """Decides each transducer's own gain, phase and true position."""
    gain: PositiveFloat = 0.08
    """Roughly the volts received for each volt of the generator, amplifiers included."""
    dead: tuple[str, ...] = ()
    """Transducers that neither send nor receive."""
    debonded: tuple[str, ...] = ()
    """Transducers that have lost most of their bond: weak, late and duller at high frequency."""
