"""What an oscilloscope does, apart from how it is told to."""

import math
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from ...models.schema import Floats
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
    gain: float = 1.0
    """What the scope shows of one volt at the input."""
    late_s: float = 0.0
    """How much later than it says the scope samples this input."""


@dataclass(frozen=True)
class Sequence:
    """The settings at the moment of arming. Later changes do not alter its record."""

    time: TimeBase
    verticals: dict[int, Vertical]
    triggers: int
    trigger_source: str
    trigger_level_v: float
    blind_s: float
    bits: int = 8
    averaging: bool = False
    """Whether the triggers make one frame, and not one each."""
    rail_divisions: float | None = None
    """Where it clips, if that is short of the last code."""
    phase_varies: bool = False


@dataclass
class Record:
    sequence: Sequence
    shots: list[Shot] = field(default_factory=list)
    codes: dict[tuple[int, int, int], NDArray[np.int16]] = field(default_factory=dict)
    late_samples: list[float] = field(default_factory=list)

    @property
    def frames(self) -> int:
        return 1 if self.sequence.averaging else len(self.shots)

    def late_by(self, frame: int) -> float:
        """In samples. A scope lines its shots up as it averages them."""
        return self.late_samples[frame] if self.late_samples else 0.0


class Digitiser:
    def __init__(self, bench: Bench) -> None:
        self._bench = bench
        bench.listener = self
        self.running: Record | None = None
        self.held: Record | None = None
        """The last record that got a trigger. A stopped scope serves it again and again."""
        self.triggers = 0
        self.earlier_interval_s = 4e-10
        """Between samples, before the last change of rate."""
        self._ready_s = 0.0
        self._slow_to_show = False

    def run(self, sequence: Sequence) -> None:
        if self.held and self.held.sequence.time.sample_rate_hz != sequence.time.sample_rate_hz:
            self.earlier_interval_s = 1 / self.held.sequence.time.sample_rate_hz
        self.running, self.triggers = Record(sequence), 0
        self._bench.volley += sequence.triggers > 1 and not sequence.averaging
        self._slow_to_show = sequence.blind_s > 1
        self._ready_s = self._bench.clock.now_s() + sequence.blind_s

    def stop(self) -> None:
        self.running = None

    def poll_ready(self) -> bool:
        # A long wait takes more than one poll, even on an instant clock.
        if self.running and not self._slow_to_show:
            self._bench.skip_to(self._ready_s)
        self._slow_to_show = False
        return bool(self.running) and self._bench.clock.now_s() >= self._ready_s

    def poll_running(self) -> bool:
        if self.running and math.isfinite(self.accepts_trigger_from_s()):
            from_s = max(self._bench.clock.now_s(), self._ready_s)
            missing = self.running.sequence.triggers - self.triggers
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
            if self.held.sequence.phase_varies and not self.held.sequence.averaging:
                self.held.late_samples.append(self._bench.rng.uniform(-0.25, 0.75))
            self.held.codes.clear()
            if self.triggers == self.held.sequence.triggers:
                self.stop()

    def force(self) -> None:
        now_s = self._bench.clock.now_s()
        if now_s >= self._ready_s:
            self.trigger(replace(self._bench.shot_at(now_s), strength=0))

    def codes(self, record: Record, scope_input: int, first: int, count: int) -> NDArray[np.int16]:
        """Left-aligned 16-bit codes, as (frame, sample). Only what is asked for is computed."""
        key = (scope_input, first, count)
        if key not in record.codes:
            sequence = record.sequence
            time, vertical = sequence.time, sequence.verticals[scope_input]
            part = time.shifted(first / time.sample_rate_hz + vertical.late_s)
            part = part.model_copy(update={"samples": count})
            volts = vertical.gain * self._bench.signals.volts(record.shots, scope_input, part)
            if record.late_samples:
                volts = np.array(list(map(_sampled_later, volts, record.late_samples)))
            divisions = (volts - vertical.offset_v) / vertical.volts_per_division
            divisions += vertical.position_divisions
            if rail := sequence.rail_divisions:
                divisions = np.clip(divisions, -rail, rail)
            codes = digitise(divisions / FULL_SCALE_DIVISIONS, sequence.bits) << 16 - sequence.bits
            # Each shot clips before it is averaged.
            mean = sequence.averaging
            record.codes[key] = codes.mean(0, keepdims=True).astype(np.int16) if mean else codes
        return record.codes[key]


def _sampled_later(volts: Floats, samples: float) -> Floats:
    """By the polynomial through the six nearest samples."""
    nodes = range(-2, 4)
    weights = [math.prod((samples - b) / (a - b) for b in nodes if b != a) for a in nodes]
    return np.correlate(np.pad(volts, (2, 3), "reflect", reflect_type="odd"), weights)
