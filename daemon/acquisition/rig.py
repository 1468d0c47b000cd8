"""A station's instruments, working together. The rules that keep a laser safe are here."""

import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import TypeVar, cast

from ...drivers.scopes.role import Capture, Scope
from ...drivers.sensors.role import Thermometer
from ...drivers.sources.role import Source
from ...drivers.switches.role import Switch
from ..station.schema import Instruments
from .connections import Connections
from .limits import ShotBudget
from .motion import Motion, Places, sleep_until
from .supervisor import Supervisor, Unsupervised

_Read = TypeVar("_Read")

# Beyond a wait's own deadline, before the supervisor takes this process for hung.
_SLACK_S = 10.0
# A scope without segmented memory is read out after every shot.
_REARMING_S = 1.0
# From a shutter's word that it is opening to the scope's readiness: time for the blade to clear.
_BLADE_S = 0.025


class Rig:
    def __init__(self, instruments: Instruments, supervisor: Supervisor | None = None) -> None:
        self._instruments = instruments
        self._supervisor = supervisor or Unsupervised()
        self._connections = Connections(instruments)
        self._drivers = self._connections.drivers
        self.identities: dict[str, str] = {name: it.identity for name, it in self._drivers.items()}
        self.shortest_period_s = self.source.period_s
        self.budget = ShotBudget(None)
        self.motion = Motion(self._connections.source_off, self._supervisor)
        # How long each has lately taken.
        self._arming_s: deque[float] = deque(maxlen=3)
        self._firing_s: deque[float] = deque(maxlen=3)
        try:
            self._take_up_stages()
        except BaseException:
            self.close()
            raise

    @property
    def scope(self) -> Scope:
        return cast(Scope, self._drivers["scope"])

    @property
    def source(self) -> Source:
        return cast(Source, self._drivers["source"])

    @property
    def switch(self) -> Switch | None:
        return self._drivers.get("switch")

    @property
    def thermometer(self) -> Thermometer | None:
        return self._drivers.get("thermometer")

    def take(
        self, capture: Capture, read: Callable[[], _Read], places: Places, onward: Places
    ) -> _Read:
        """Records the capture's frames at `places`, and returns what `read` makes of them.

        Stages that are free to do so leave for `onward` meanwhile.
        """
        opening = self.source.opening_shots
        self.motion.set_off(places)
        # Behind a shutter the laser triggers the scope whether or not it is open. So either the
        # scope is armed first and spare frames are taken, or it is timed to be ready just after.
        timed = bool(opening and self._firing_s and self.motion.has_time_to_spare())
        if not timed:
            capture = replace(capture, frames=capture.frames + opening, opening=opening)
        self.budget.require(capture.frames)
        self.scope.configure(capture)
        ready_s = self._arm_on_the_way() if timed else None
        self.motion.arrive(places)
        if ready_s:
            sleep_until(ready_s - self._opening_s)
        elif not timed:
            self._arm()
        with ThreadPoolExecutor(1) as beside:
            try:
                self._shoot(capture.frames, timed, ready_s)
                # The scope cannot arm again until it has been read.
                reading = beside.submit(read).result if timed else read
            finally:
                self._connections.source_off()
            self._supervisor.expect(None)
            self.motion.go_on(places, onward)
            return reading()

    def reconnect(self) -> None:
        """After a failure no link can be trusted to be in step, but for an unaffected stage's."""
        motion = self.motion
        for name in self.identities:
            if name not in motion.stages or name == motion.failed_stage:
                self._connections.drop(name)
                motion.forget(name)
        motion.failed_stage = None
        self._connections.connect_missing()
        self._take_up_stages()

    def close(self) -> None:
        try:
            self.motion.halt()
        finally:
            self._connections.close()

    @property
    def _opening_s(self) -> float:
        return min(self._firing_s) + _BLADE_S

    def _arm(self) -> None:
        started_s = time.monotonic()
        self.scope.arm()
        self._arming_s.append(time.monotonic() - started_s)

    def _arm_on_the_way(self) -> float | None:
        """When the scope will be ready. None for one that is quick enough to be armed last."""
        arming_s = min(self._arming_s)
        if arming_s <= self._opening_s:
            return None
        self.motion.wait_until_due_within(arming_s - self._opening_s)
        ready_s = time.monotonic() + arming_s
        self.scope.start_arming()
        return ready_s

    def _shoot(self, shots: int, timed: bool, ready_s: float | None) -> None:
        period_s = self.source.period_s
        wait_s = 1.5 * shots * period_s + self._instruments.scope.timeout_s
        closing_s = 2 * self._instruments.source.timeout_s
        self._supervisor.expect(wait_s + shots * _REARMING_S + closing_s + _SLACK_S)
        started_s = time.monotonic()
        try:
            self._connections.fire(shots)
            self._firing_s.append(time.monotonic() - started_s)
            with self.budget.cutting_off(period_s, self._connections.source_off):
                if timed and not self._is_arming_in_time(ready_s):
                    self._arm()
                self.scope.wait(wait_s)
        finally:
            # A source that runs by itself fires for as long as it is on, recorded or not.
            self.budget.spend(max(shots, int((time.monotonic() - started_s) / period_s)))

    def _is_arming_in_time(self, ready_s: float | None) -> bool:
        """A scope that was ready too soon holds dark frames, and its count of them may lag."""
        if ready_s is None or time.monotonic() > ready_s + self.source.period_s:
            return False
        return not self.scope.triggered()

    def _take_up_stages(self) -> None:
        for name, settings in self._instruments.stages.items():
            if name not in self.motion.stages:
                self.motion.take_up(name, self._drivers[name], settings)
