"""Sending a wave one way along a pipe with two coils, and listening one way.

Coil 1 lies half a spacing behind the origin and coil 2 half a spacing forward of it. The wave
goes from the coil that leads toward the one that lags.
"""

import math
from typing import Literal

import numpy as np
from pydantic import PositiveFloat

from ..schema import Complexes, Floats, Schema
from .tonebursts import Burst

Direction = Literal["forward", "backward"]
Drive = Literal["inverted_delay", "carrier_shift"]

SIGNS: dict[Direction, int] = {"forward": 1, "backward": -1}
OPPOSITE: dict[Direction, Direction] = {"forward": "backward", "backward": "forward"}


class Balance(Schema):
    """How channel 2 differs from channel 1."""

    gain: PositiveFloat = 1.0
    """How many times stronger channel 2 is."""
    delay_s: float = 0.0
    """How much later channel 2 is; negative if it is earlier."""

    def response(self, frequency_hz: Floats | Complexes) -> Complexes:
        return self.gain * delay(frequency_hz, self.delay_s)


def delay(frequency_hz: Floats | Complexes, delay_s: float) -> Complexes:
    return np.asarray(np.exp(-2j * np.pi * frequency_hz * delay_s))


def steered(
    burst: Burst, direction: Direction, drive: Drive, crossing_s: float, balance: Balance
) -> tuple[Burst, Burst]:
    """What each channel plays. `crossing_s` is the wave's time from one coil to the other.

    The trailing coil cancels the other's wave as it passes on its way back. Neither channel is
    stronger than `burst`.
    """
    delay_s, phase_rad = crossing_s, math.pi
    if drive == "carrier_shift":
        # At odd quarter wavelengths this is plus or minus pi/2.
        delay_s, phase_rad = 0, math.pi - 2 * math.pi * burst.frequency_hz * crossing_s
    roles = [(delay_s, phase_rad), (0.0, 0.0)][:: SIGNS[direction]]
    weights = (min(1, balance.gain), min(1, 1 / balance.gain))
    waits_s = (max(0, balance.delay_s), max(0, -balance.delay_s))
    first, second = (
        burst.model_copy(
            update={
                "amplitude_v": burst.amplitude_v * weight,
                "delay_s": role[0] + wait_s,
                "phase_rad": role[1],
            }
        )
        for role, weight, wait_s in zip(roles, weights, waits_s, strict=True)
    )
    return first, second


def outgoing(
    coils: Complexes, direction: Direction, frequency_hz: Floats | Complexes, crossing_s: float
) -> Complexes:
    """The wave that leaves the origin, from the two coils' spectra."""
    half_way = delay(frequency_hz, SIGNS[direction] * crossing_s / 2)
    return np.asarray(coils[0] * half_way + coils[1] / half_way)


def heard_from(
    coils: Complexes, direction: Direction, frequency_hz: Floats, crossing_s: float
) -> Complexes:
    """Cancels whatever comes from the other side, at every frequency."""
    far, near = coils[:: SIGNS[direction]]
    return np.asarray(near - far * delay(frequency_hz, crossing_s))
