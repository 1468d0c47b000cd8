"""Marks each record that a bench makes, and later says whether a stored waveform is that record.

A specimen's own waves cannot tell two scans apart, nor two paths of one length. So each record
also carries its serial number, on a carrier above the band that analysis uses.
"""

import math
import time
from dataclasses import dataclass
from functools import cache

import numpy as np

from toneburst.daemon import kinds
from toneburst.drivers.simulated.bench import Scene
from toneburst.drivers.simulated.signals import NoisySpecimen

_BITS = 24
_MARK_OF_PEAK = 0.3
_SAME_PLACE_MM = 0.01
# The 8-bit steps at the coarsest range that is allowed, as an RMS share of the peak.
_QUANTISATION = 0.03


@dataclass(frozen=True, slots=True)
class Record:
    scene: Scene
    scope_input: int
    strength: float
    made_at_s: float


class MarkedSignals:
    """Takes the place of a bench's signals. Each scene's waves are computed only once."""

    def __init__(self, station):
        self._station, self._time = station, station.acquisition.time
        self._specimen = kinds.specimen_for(station)
        self._noisy = NoisySpecimen(self, station.simulation, 0)
        self._records, self._claimed = [], set()
        self._waves, self.trace, self._chips = map(cache, (self._waves, self.trace, self._chips))

    def volts(self, shots, scope_input, time_base):
        serial, strengths = len(self._records), [[it.strength] for it in shots]
        self._records.append(Record(shots[-1].scene, scope_input, max(strengths)[0], time.time()))
        volts = self._noisy.volts(shots, scope_input, time_base)
        return volts + strengths * self._mark(serial, time_base)

    def trace(self, scene, scope_input, time_base):
        waves = self._waves(scene, scope_input)
        return np.interp(time_base.times_s(), self._time.times_s(), waves, 0, 0)

    def objection_to(self, waveform, from_s, until_s):
        """None if it is a record of its own path, made between these times, and stored once."""
        target, volts = waveform.target, waveform.volts
        bits = self._chips(waveform.time) @ volts > 0
        serial = int(bits @ (1 << np.arange(_BITS)))
        if serial >= len(self._records) or waveform.time != self._time:
            return "never recorded"
        record = self._records[serial]
        truth = self._waves(record.scene, record.scope_input) + self._mark(serial, self._time)
        window = self._time.between(*target.window_s)
        truth, noise_v = record.strength * truth[window], self._station.simulation.noise_v
        if _rms(volts[window] - truth) > 1.2 * noise_v + _QUANTISATION * np.abs(truth).max():
            return "other volts"
        if not _joins(_ends_mm(self._station, record), _named_ends_mm(self._station, target.path)):
            return "another path"
        if not from_s <= record.made_at_s <= until_s:
            return "another scan"
        if serial in self._claimed:
            return "stored twice"
        self._claimed.add(serial)
        return None

    def _waves(self, scene, scope_input):
        return self._specimen.trace(scene, scope_input, self._time)

    def _mark(self, serial, time_base):
        record = self._records[serial]
        peak_v = np.abs(self._waves(record.scene, record.scope_input)).max()
        signs = 2 * (serial >> np.arange(_BITS) & 1) - 1
        return _MARK_OF_PEAK * peak_v * signs @ self._chips(time_base)

    def _chips(self, time_base):
        """A short burst for each bit, as (bit, sample), in the second half of the stored record."""
        samples = (time_base.times_s() - self._time.t0_s) * self._time.sample_rate_hz
        through = (2.1 * samples / self._time.samples - 1) * _BITS - np.arange(_BITS)[:, None]
        return np.sin(np.pi * through.clip(0, 1)) ** 2 * np.cos(np.pi / 2 * samples)


def _ends_mm(station, record):
    """Where the stages really stood, or else the transducers that the relays really joined."""
    scene = record.scene
    return [place_mm for _, place_mm in scene.positions_mm] or [
        it.at_mm
        for it in station.array.transducers.values()
        if it.send in scene.route or it.receive.get(record.scope_input) in scene.route
    ]


def _named_ends_mm(station, path):
    if station.kind == "plate":
        return station.paths[path]
    return [station.array.transducers[name].at_mm for name in path.split("-")]


def _joins(true_mm, named_mm):
    return len(true_mm) == 2 and any(
        max(map(math.dist, true_mm, ends_mm)) < _SAME_PLACE_MM
        for ends_mm in (named_mm, named_mm[::-1])
    )


def _rms(volts):
    return math.sqrt(np.mean(np.square(volts)))
