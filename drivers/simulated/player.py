"""A bench that plays a recording: relay n of its switch connects the scope to trace n."""

import dataclasses
from collections.abc import Callable

import numpy as np

from ...models.schema import Floats
from ...models.signal.timebase import TimeBase
from .bench import Bench, Shot
from .digitiser import FULL_SCALE_DIVISIONS, Sequence, Vertical
from .scpi import Knobs, number, whole
from .tektronix import SimulatedTektronix
from .tektronix_models import INPUTS, LENGTH, RATE

# Keeps the recording's peak just off the rails, where it would count as clipped.
_HEADROOM = 1.05


class Player:
    """`load` gives a trace's time base and its repeat shots, as (shot, sample)."""

    def __init__(self, load: Callable[[int], tuple[TimeBase, Floats]]) -> None:
        self._load = load
        self._shots: Floats = np.zeros((1, 1))

    def cue(self, trace: int) -> tuple[TimeBase, float]:
        """Loads a trace, and gives its time base and peak."""
        time, self._shots = self._load(trace)
        return time, float(np.abs(self._shots).max())

    def volts(self, shots: list[Shot], scope_input: int, time: TimeBase) -> Floats:
        return self._shots


class PlayingScope(SimulatedTektronix):
    """Takes the recording's rate, length, time origin and range, whatever its knobs say."""

    digits = 15

    def __init__(self, bench: Bench, player: Player) -> None:
        super().__init__(bench)
        self._player = player
        self.free_running = False

    def own_knobs(self) -> Knobs:
        return super().own_knobs() | {RATE: (number, 1e6), LENGTH: (whole(1, 10**15), 1000)}

    def sequence(self) -> Sequence:
        time, peak_v = self._player.cue(self.bench.route[0])
        vertical = Vertical(_HEADROOM * (peak_v or 1) / FULL_SCALE_DIVISIONS)
        return dataclasses.replace(
            super().sequence(), time=time, verticals=dict.fromkeys(INPUTS, vertical), bits=16
        )
