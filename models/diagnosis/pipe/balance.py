"""Measures the coils' spacing and the channels' mismatch from a strong echo on either side."""

from dataclasses import dataclass

import numpy as np

from ...physics.steering import OPPOSITE, SIGNS, Balance, Direction, delay, heard_from, outgoing
from ...schema import Complexes
from .traces import Axis


@dataclass(frozen=True)
class Tuning:
    crossing_s: float
    transmit: Balance
    receive: Balance


def tune(
    axis: Axis, spectra: dict[Direction, list[Complexes]], echoes_m: dict[Direction, float]
) -> Tuning:
    """`spectra` has both coils' for each way of firing. With one echo the spacing is kept."""
    probe = axis.probe
    carrier = np.abs(axis.frequency_hz - probe.burst.frequency_hz).argmin()
    hz = axis.frequency_hz[carrier : carrier + 1]

    def at_carrier(fired: Direction, side: Direction) -> Complexes:
        """Each coil's share of the echo from that side."""
        offset_m = axis.distance_m - echoes_m[side] - probe.echo_length_m / 2
        gate = np.abs(offset_m) < 0.8 * probe.echo_length_m
        gated = (axis.spectrum(gate * axis.analytic(it)) for it in spectra[fired])
        return np.array([it[carrier : carrier + 1] for it in gated])

    # What is left of coil 2 over coil 1, beyond the crossing that was expected.
    left = {}
    for side in echoes_m:
        first, second = at_carrier(side, side)
        left[side] = (second / first * delay(hz, SIGNS[side] * probe.crossing_s))[0]
    receive = np.exp(np.mean(np.log(list(left.values()))))
    crossing_s = probe.crossing_s
    if len(left) == 2:
        crossing_s += np.angle(left["forward"] / left["backward"]) / (4 * np.pi * hz[0])

    transmit = []
    for side in echoes_m:
        ways = (side, OPPOSITE[side])
        wanted, leaked = (
            heard_from(at_carrier(it, side) / [[1], [receive]], side, hz, crossing_s) for it in ways
        )
        right, wrong = (
            np.array([axis.played(burst)[carrier] for burst in probe.drives[it]]) for it in ways
        )
        # With the true mismatch, this drive would send nothing at all to that side.
        null = np.diag(wrong - leaked / wanted * right)
        first, second = outgoing(null, side, hz, crossing_s)
        transmit.append(-first / second)

    def balance(response: complex) -> Balance:
        return Balance(gain=abs(response), delay_s=-np.angle(response) / (2 * np.pi * hz[0]))

    return Tuning(float(crossing_s), balance(complex(np.mean(transmit))), balance(receive))
