"""Turns recorded volts into one analytic trace for each direction.

In a trace, time zero is the middle of the burst, so an echo's envelope peaks at its distance. A
free end has phase zero, if the electronics add none.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...physics.steering import OPPOSITE, Balance, Direction, delay, heard_from, outgoing
from ...physics.tonebursts import Burst
from ...schema import Band, Complexes, Floats
from ...signal.filters import band_gain
from ...signal.timebase import TimeBase


@dataclass(frozen=True)
class Probe:
    """What is known of the shots at one frequency."""

    burst: Burst
    drives: dict[Direction, tuple[Burst, Burst]]
    crossing_s: float
    transmit: Balance
    receive: Balance
    band_hz: Band
    velocity_m_per_s: float
    launch_s: float
    """When the burst starts, in the record's time, with the electronics' delay."""
    listens_from_s: float
    """When the ring-down is over, in the record's time."""

    @property
    def wavelength_m(self) -> float:
        return self.velocity_m_per_s / self.burst.frequency_hz

    @property
    def echo_length_m(self) -> float:
        """How much of the distance axis one echo covers."""
        return self.burst.cycles * self.wavelength_m / 2


class Axis:
    """The samples that all traces of one frequency share."""

    def __init__(self, probe: Probe, times: Sequence[TimeBase]) -> None:
        self.probe, self.rate_hz = probe, times[0].sample_rate_hz
        start_s = max(probe.listens_from_s, *(time.t0_s for time in times)) - probe.launch_s
        end_s = min(time.end_s for time in times) - probe.launch_s
        self.dead_zone_m = probe.velocity_m_per_s * start_s / 2
        self.last_m = probe.velocity_m_per_s * end_s / 2 - probe.echo_length_m
        self.samples = math.ceil(end_s * self.rate_hz)
        self.step_m = probe.velocity_m_per_s / self.rate_hz / 2
        self.distance_m = self.step_m * np.arange(self.samples)
        self._length = 1 << (2 * self.samples - 1).bit_length()
        # Analytic signals need no negative frequencies, and these need none far above the band.
        bins = min(self._length // 2, int(2 * probe.band_hz[1] * self._length / self.rate_hz))
        self.frequency_hz = np.arange(bins) * self.rate_hz / self._length

    def index(self, distance_m: float) -> int:
        return min(max(round(distance_m / self.step_m), 0), self.samples - 1)

    def spectrum(self, analytic: Complexes | Floats) -> Complexes:
        return np.fft.fft(analytic, self._length)[: len(self.frequency_hz)]

    def analytic(self, spectrum: Complexes) -> Complexes:
        return np.fft.ifft(spectrum, self._length)[..., : self.samples]

    def recorded(self, volts: Floats, time: TimeBase) -> Complexes:
        """The spectrum of what follows the ring-down, timed from the launch."""
        kept = time.between(
            self.probe.listens_from_s, self.probe.launch_s + self.samples / self.rate_hz
        )
        volts = volts[kept].astype(float)
        period = self.rate_hz / self.probe.burst.frequency_hz
        from_edge = np.minimum(np.arange(len(volts)), np.arange(len(volts))[::-1])
        taper = np.sin(np.pi / 2 * np.minimum(from_edge / period, 1)) ** 2
        first_s = time.t0_s + kept.start / self.rate_hz - self.probe.launch_s
        return self.spectrum(taper * (volts - volts.mean())) * delay(self.frequency_hz, first_s)

    def played(self, burst: Burst) -> Complexes:
        return self.spectrum(burst.volts(np.arange(self.samples) / self.rate_hz))

    def sent(self, direction: Direction) -> Complexes:
        """The two channels' spectra as they should reach the coils."""
        first, second = map(self.played, self.probe.drives[direction])
        return np.array([first, second * self.probe.transmit.response(self.frequency_hz)])


@dataclass(frozen=True)
class Trace:
    axis: Axis
    echoes: Complexes
    """Sent one way and heard from that way, in the volts of one coil."""
    crossed: Complexes | None
    """Sent that way and heard from the other. None if only a separated trace was recorded."""
    wavelet: Complexes
    """The spectrum of a full reflection of 1 V at distance zero."""

    @cached_property
    def envelope(self) -> Floats:
        return np.abs(self.echoes)

    def echo_at(self, distance_m: float) -> Complexes:
        delay_s = 2 * distance_m / self.axis.probe.velocity_m_per_s
        return self.axis.analytic(self.wavelet * delay(self.axis.frequency_hz, delay_s))


def trace_of(axis: Axis, direction: Direction, spectra: Sequence[Complexes]) -> Trace:
    """`spectra` are from `Axis.recorded`: both coils', or one that is already separated."""
    probe, frequency_hz = axis.probe, axis.frequency_hz
    wavelet, heard = axis.played(probe.burst), [spectra[0]]
    carrier = np.abs(frequency_hz - probe.burst.frequency_hz).argmin()
    gain = 2 * band_gain(frequency_hz, probe.band_hz)
    if len(spectra) == 2:
        coils = np.array([spectra[0], spectra[1] / probe.receive.response(frequency_hz)])
        sides = (direction, OPPOSITE[direction])
        heard = [heard_from(coils, side, frequency_hz, probe.crossing_s) for side in sides]
        sent = outgoing(axis.sent(direction), direction, frequency_hz, probe.crossing_s)
        listening = delay(frequency_hz, -probe.crossing_s / 2) - delay(
            frequency_hz, 1.5 * probe.crossing_s
        )
        steered = sent * listening / 2
        gain = gain * abs(wavelet[carrier] / steered[carrier])
        wavelet = steered

    # Only the wavelet's delay and its phase at the carrier are taken out; its shape is left.
    turn_rad = np.angle(wavelet[carrier + 1] / wavelet[carrier])
    phase_rad = np.angle(wavelet[carrier]) + turn_rad * (np.arange(len(gain)) - carrier)
    centring = gain * np.exp(-1j * phase_rad)
    echoes, *crossed = (axis.analytic(it * centring) for it in heard)
    wavelet = wavelet * centring
    peak = np.abs(axis.analytic(wavelet)).max()
    # The filter takes a little off every echo, which is put back.
    restoring = probe.burst.amplitude_v / peak
    return Trace(
        axis, restoring * echoes, restoring * crossed[0] if crossed else None, wavelet / peak
    )
