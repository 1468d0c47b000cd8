"""What an oscilloscope does, apart from how it is told to."""

import math
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from ...models.signal.timebase import TimeBase
from ...models.specimens.noise import digitise
from .bench import SYNC_PULSE_V, Bench, Shot

# 25 codes to a division, and 128 codes each way.
FULL_SCALE_DIVISIONS = 5.12


@dataclass(frozen=True)
class Vertical:
    volts_per_division: float
    position_divisions: float = 0.0
    offset_v: float = 0.0


@dataclass(frozen=True)
class Sequence:
    """The settings at the moment of arming. Later changes do not alter its record."""

    time: TimeBase
    verticals: dict[int, Vertical]
    frames: int
    trigger_source: str
    trigger_level_v: float
    blind_s: float
    bits: int = 8


@dataclass
class Record:
    sequence: Sequence
    shots: list[Shot] = field(default_factory=list)
    codes: dict[tuple[int, int, int], NDArray[np.int16]] = field(default_factory=dict)


class Digitiser:
    def __init__(self, bench: Bench) -> None:
        self._bench = bench
        bench.listener = self
        self.running: Record | None = None
        self.held: Record | None = None
        """The last record that got a trigger. A stopped scope serves it again and again."""
        self.triggers = 0
        self._ready_s = 0.0

    def run(self, sequence: Sequence) -> None:
        self.running, self.triggers = Record(sequence), 0
        self._ready_s = self._bench.clock.now_s() + sequence.blind_s

    def stop(self) -> None:
        self.running = None

    def poll_ready(self) -> bool:
        if self.running:
            self._bench.skip_to(self._ready_s)
        return bool(self.running) and self._bench.clock.now_s() >= self._ready_s

    def poll_running(self) -> bool:
        if self.running and math.isfinite(self.accepts_trigger_from_s()):
            from_s = max(self._bench.clock.now_s(), self._ready_s)
            missing = self.running.sequence.frames - self.triggers
            self._bench.skip_to(self._bench.pulse_after_s(from_s, missing))
        return self.running is not None

    def accepts_trigger_from_s(self) -> float:
        bench = self._bench
        if self.running is None or "sync_unplugged" in bench.faults:
            return math.inf
        sequence = self.running.sequence
        wired = sequence.trigger_source == bench.sync_input
        return self._ready_s if wired and 0 < sequence.trigger_level_v < SYNC_PULSE_V else math.inf

    def trigger(self, shot: Shot) -> None:
        if self.running:
            self.held = self.running
            self.held.shots.append(shot)
            self.triggers += 1
            if self.triggers == self.held.sequence.frames:
                self.stop()

    def codes(self, record: Record, scope_input: int, first: int, count: int) -> NDArray[np.int16]:
        """Left-aligned 16-bit codes, as (frame, sample). Only what is asked for is computed."""
        key = (scope_input, first, count)
        if key not in record.codes or len(record.codes[key]) != len(record.shots):
            sequence = record.sequence
            time, vertical = sequence.time, sequence.verticals[scope_input]
            part = time.shifted(first / time.sample_rate_hz).model_copy(update={"samples": count})
            volts = self._bench.signals.volts(record.shots, scope_input, part)
            divisions = (volts - vertical.offset_v) / vertical.volts_per_division
            screen = (divisions + vertical.position_divisions) / FULL_SCALE_DIVISIONS
            record.codes[key] = digitise(screen, sequence.bits) << (16 - sequence.bits)
        return record.codes[key]
