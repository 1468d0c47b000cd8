"""The physical world that the simulated instruments share.

Nothing runs in the background. Before any instrument takes a command, the bench catches up on the
shots that fell since the last one; only commands change the world, so none is missed.
"""

import math
import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from pydantic import NonNegativeInt

from ...models.schema import Floats, Point
from ...models.signal.timebase import TimeBase
from ...models.specimens.noise import ShotNoise
from .clock import Clock, InstantClock, RealClock
from .faults import Fault, Faults

BENCH_FAULTS = ("beam_blocked", "sync_unplugged", "interlock_tripped", "stage_stall")

SYNC_PULSE_V = 5.0


class BenchSettings(ShotNoise):
    seed: NonNegativeInt = 0
    """The same seed gives the same noise and the same random faults."""
    realtime: bool = False
    """Whether moves and shots take as long as on a real bench."""
    faults: tuple[Fault, ...] = ()
    """What goes wrong: names, or names with how often they strike."""
    quirks: tuple[str, ...] = ()
    """Where an instrument's behaviour is not known, each of these names picks the other guess."""


@dataclass(frozen=True)
class Output:
    """What one generator channel really plays."""

    codes: bytes
    repetition_hz: float
    peak_to_peak_v: float

    def volts(self, time_s: Floats) -> Floats:
        """`time_s` counts from the trigger."""
        shape = ((np.frombuffer(self.codes, ">u2") & 0x3FFF) / 8191 - 1) / 2
        played_s = np.arange(len(shape)) / (len(shape) * self.repetition_hz)
        return np.asarray(self.peak_to_peak_v * np.interp(time_s, played_s, shape, 0, 0))


@dataclass(frozen=True)
class Scene:
    """How the bench was really arranged during a shot."""

    positions_mm: tuple[tuple[str, Point], ...]
    route: tuple[int, ...]
    drive: tuple[Output, ...] = ()


@dataclass(frozen=True)
class Shot:
    scene: Scene
    strength: float
    """1 for a full shot, 0 for a sync pulse with nothing behind it."""


class Specimen(Protocol):
    def trace(self, scene: Scene, scope_input: int, time: TimeBase) -> Floats:
        """Noiseless volts for a full shot. `time` counts from the launch."""


class Signals(Protocol):
    def volts(self, shots: list[Shot], scope_input: int, time: TimeBase) -> Floats:
        """What arrives at a scope input, as (shot, sample). `time` counts from the trigger."""


class NoisySpecimen:
    def __init__(self, specimen: Specimen, settings: BenchSettings, launch_delay_s: float) -> None:
        self._specimen, self._noise, self._launch_delay_s = specimen, settings, launch_delay_s
        self._rng = np.random.default_rng([settings.seed, 1])

    def volts(self, shots: list[Shot], scope_input: int, time: TimeBase) -> Floats:
        time = time.shifted(-self._launch_delay_s)
        scenes = dict.fromkeys(shot.scene for shot in shots)
        traces = {scene: self._specimen.trace(scene, scope_input, time) for scene in scenes}
        clean = np.array([shot.strength * traces[shot.scene] for shot in shots], np.float32)
        return self._noise.shots(clean, time.sample_rate_hz, self._rng)


class Listener(Protocol):
    def accepts_trigger_from_s(self) -> float:
        """Infinite while it is not armed."""

    def trigger(self, shot: Shot) -> None: ...


class Carrier(Protocol):
    def position_mm(self, time_s: float) -> Point: ...

    def moving(self, time_s: float) -> bool: ...


class Bench:
    def __init__(self, settings: BenchSettings, signals: Signals, sync_input: str = "AUX") -> None:
        self.signals = signals
        self.sync_input = sync_input
        self.settings = settings
        self.faults = Faults(settings.faults, settings.seed)
        self.quirks = set(settings.quirks)
        self.clock: Clock = RealClock() if settings.realtime else InstantClock()
        self.rng = np.random.default_rng(settings.seed)
        self.lock = threading.RLock()

        self.listener: Listener | None = None
        self.carriers: dict[str, Carrier] = {}
        self.route: tuple[int, ...] = ()
        self.drive: tuple[Output, ...] = ()
        self.period_s: float | None = None
        """Of a source that runs by itself."""
        self.beam: Callable[[float], float] = lambda time_s: 1.0
        """The share of the source that gets through at a given time."""
        self.moves_with_beam_on = 0
        self._caught_up_s = 0.0

    def catch_up(self) -> None:
        since_s, now_s = self._caught_up_s, self.clock.now_s()
        self._caught_up_s = now_s
        if self.period_s is None or self.listener is None:
            return
        while (from_s := max(self.listener.accepts_trigger_from_s(), since_s)) < now_s:
            since_s = self.pulse_after_s(from_s)
            if since_s <= now_s:
                self.listener.trigger(self.shot_at(since_s))

    def pulse_after_s(self, time_s: float, pulses: int = 1) -> float:
        if self.period_s is None:
            return math.inf
        return (math.floor(time_s / self.period_s + 1e-6) + pulses) * self.period_s

    def skip_to(self, time_s: float) -> None:
        if math.isfinite(time_s):
            self.clock.skip_to(time_s + 1e-6)
        self.catch_up()

    def shot_at(self, time_s: float) -> Shot:
        positions_mm = tuple((name, it.position_mm(time_s)) for name, it in self.carriers.items())
        strength = 0.0 if self.faults.strikes("beam_blocked") else self.beam(time_s)
        return Shot(Scene(positions_mm, self.route, self.drive), strength)

    def audit_beam(self, opening: bool = False) -> None:
        """Called as a move starts or a shutter opens: the two must never overlap."""
        now_s = self.clock.now_s()
        if any(carrier.moving(now_s) for carrier in self.carriers.values()):
            self.moves_with_beam_on += opening or self.beam(now_s) > 0
