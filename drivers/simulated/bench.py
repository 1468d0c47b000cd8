"""The physical world that the simulated instruments share.

Nothing runs in the background. Before any instrument takes a command, the bench catches up on the
shots that fell since the last one; only commands change the world, so none is missed.
"""

import math
import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, Protocol

import numpy as np
from pydantic import Field, NonNegativeInt, PositiveFloat

from ...models.schema import Floats, Point
from ...models.signal.timebase import TimeBase
from ...models.specimens.noise import ShotNoise
from .clock import Clock, InstantClock, RealClock
from .faults import Fault, Faults

BENCH_FAULTS = ("beam_blocked", "sync_unplugged")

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
    scope_family: Literal["dpo5000", "mso456", "mdo3000"] = "dpo5000"
    """Which Tektronix command set the simulated scope has."""
    generator_model: str = Field("AFG3052C", pattern=r"^AFG3(\d\d[12]C|1\d\d[12])$")
    """Which AFG3000C or AFG31000 is simulated. Its last digit is its number of channels."""
    generator_load_ohm: PositiveFloat | None = None
    """What the generator really drives. The default is a high impedance."""
    pickup_db: float | None = Field(60.0, le=120)
    """How far the transmit burst or the Q-switch's pickup stands above the largest echo."""
    launch_delay_s: float | None = None
    """The true delay from sync to launch. The default is `acquisition.trigger.delay_s`."""


@dataclass(frozen=True)
class Output:
    """What one generator channel really plays."""

    codes: bytes
    repetition_hz: float
    peak_to_peak_v: float
    offset_v: float = 0.0
    limits_v: tuple[float, float] = (-math.inf, math.inf)
    delay_s: float = 0.0
    repeats: float = 1
    turned: float = 0.0
    """The share of the record that a phase setting has moved from its start to its end."""

    @property
    def end_s(self) -> float:
        return self.delay_s + self.repeats / self.repetition_hz

    def volts(self, time_s: Floats) -> Floats:
        """`time_s` counts from the trigger."""
        shape = ((np.frombuffer(self.codes, ">u2") & 0x3FFF) / 8191 - 1) / 2
        plays = (time_s - self.delay_s) * self.repetition_hz
        played = np.interp((plays + self.turned) % 1, np.arange(len(shape)) / len(shape), shape)
        burst = self.peak_to_peak_v * played * ((plays >= 0) & (plays < self.repeats))
        return np.asarray(np.clip(self.offset_v + burst, *self.limits_v))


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
    volley: int = 0
    """Each FastFrame sequence is a new one. Shots taken one at a time share theirs."""


class Specimen(Protocol):
    """It may also have a `temperature_c`, for the thermometer to read."""

    def trace(self, scene: Scene, scope_input: int, time: TimeBase) -> Floats:
        """Noiseless volts for a full shot. `time` counts from the launch."""


class Signals(Protocol):
    def volts(self, shots: list[Shot], scope_input: int, time: TimeBase) -> Floats:
        """What arrives at a scope input, as (shot, sample). `time` counts from the trigger."""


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
        self.coupling: Callable[[float], float] = lambda time_s: 1.0
        """The share of the wave that the probe picks up at a given time."""
        self.temperature_c: Callable[[], float] = lambda: 20.0
        self.volley = 0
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
        scene = Scene(positions_mm, self.route, self.drive)
        return Shot(scene, strength * self.coupling(time_s), self.volley)

    def audit_beam(self, opening: bool = False) -> None:
        """Called as a move starts or a shutter opens: the two must never overlap."""
        now_s = self.clock.now_s()
        if any(carrier.moving(now_s) for carrier in self.carriers.values()):
            self.moves_with_beam_on += opening or self.beam(now_s) > 0
