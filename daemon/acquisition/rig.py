"""A station's instruments, working together. The rules that keep a laser safe are here."""

import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import cast

from ...drivers.instrument import InstrumentError
from ...drivers.scopes.role import Scope
from ...drivers.sensors.role import Thermometer
from ...drivers.sources.role import Source
from ...drivers.stages.manual import ManualSettings
from ...drivers.stages.positioner import Positioner
from ...drivers.switches.role import Switch
from ...models.schema import Point
from ..station.schema import Instruments
from .connections import Connections
from .limits import ShotBudget
from .supervisor import Supervisor, Unsupervised

# Beyond a wait's own deadline, before the supervisor takes this process for hung.
_SLACK_S = 10.0
# A step's usual patience covers several waits of this length.
_SHORT_WAIT_S = 30.0
# A scope without segmented memory is read out after every shot.
_REARMING_S = 1.0


class Rig:
    def __init__(self, instruments: Instruments, supervisor: Supervisor | None = None) -> None:
        self._instruments = instruments
        self._supervisor = supervisor or Unsupervised()
        self._connections = Connections(instruments)
        self._drivers = self._connections.drivers
        self.identities: dict[str, str] = {name: it.identity for name, it in self._drivers.items()}
        self.shortest_period_s = self.source.period_s
        self.budget = ShotBudget(None)
        self.stages: dict[str, Positioner] = {}
        self.failed_stage: str | None = None
        """The stage that has failed since the last reconnection, if one has."""
        self.unchecked_probes: set[str] = set()
        """Those put down since their coupling was last found good."""
        self._positions_mm: dict[str, Point] = {}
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

    def check_reach(self, positions_mm: dict[str, Point]) -> None:
        """Raises ValueError for a position beyond the controller's or the user's limits."""
        for name, specimen_mm in positions_mm.items():
            self.stages[name].check_reach(specimen_mm)

    def move(self, positions_mm: dict[str, Point], lower: bool = True) -> None:
        self.check_reach(positions_mm)
        moves = {
            name: mm for name, mm in positions_mm.items() if self._positions_mm.get(name) != mm
        }
        self.verify(positions_mm.keys() - moves.keys())
        if moves:
            self._place(moves, "Place the {} at {}", lower)

    def reseat(self, probes: Iterable[str]) -> None:
        places = {name: self._positions_mm[name] for name in probes}
        self._place(places, "The signal is weak. Renew the couplant and place the {} again at {}")

    def get_clear(self, name: str, home: bool = False) -> None:
        """Raises the stage's probe, and homes it if asked to or if it has to be."""
        with self._in_motion([name]), self._blaming(name) as stage:
            if home:
                stage.home()
            stage.get_clear()

    def verify(self, stages: Iterable[str]) -> None:
        """Raises PositionLost if one is no longer where it was sent."""
        for name in stages:
            with self._blaming(name) as stage:
                stage.verify()

    def shoot(self, shots: int) -> None:
        """Has the configured scope record this many shots."""
        period_s = self.source.period_s
        wait_s = 1.5 * shots * period_s + self._instruments.scope.timeout_s
        self.budget.require(shots)
        self.scope.arm()
        closing_s = 2 * self._instruments.source.timeout_s
        self._supervisor.expect(wait_s + shots * _REARMING_S + closing_s + _SLACK_S)
        started_s = time.monotonic()
        try:
            self._connections.fire(shots)
            with self.budget.cutting_off(period_s, self._connections.source_off):
                self.scope.wait(wait_s)
        finally:
            # A source that runs by itself fires for as long as it is on, recorded or not.
            self.budget.spend(max(shots, int((time.monotonic() - started_s) / period_s)))
            self._connections.source_off()
        self._supervisor.expect(None)

    def reconnect(self) -> None:
        """After a failure no link can be trusted to be in step, but for an unaffected stage's."""
        for name in self.identities:
            if name not in self.stages or name == self.failed_stage:
                self._connections.drop(name)
                self.stages.pop(name, None)
                self._positions_mm.pop(name, None)
        self.failed_stage = None
        self._connections.connect_missing()
        self._take_up_stages()

    def close(self) -> None:
        self._connections.close()

    def _take_up_stages(self) -> None:
        for name, settings in self._instruments.stages.items():
            if name not in self.stages:
                self.stages[name] = Positioner(name, self._drivers[name], settings, self._expect)

    def _expect(self, wait_s: float) -> None:
        if wait_s > _SHORT_WAIT_S:
            self._supervisor.expect(wait_s + 4 * _SHORT_WAIT_S)

    def _place(self, places: dict[str, Point], request: str, lower: bool = True) -> None:
        with self._in_motion(places):
            for name, specimen_mm in places.items():
                with self._blaming(name) as stage:
                    stage.start_move(specimen_mm)
            for name in places:
                with self._blaming(name) as stage:
                    stage.finish_move()
                    if lower:
                        stage.lower()
        stages = {name: self.stages[name].settings for name in places}
        for name, settings in stages.items():
            # Only now, when nothing moves any more, may a hand reach in.
            if isinstance(settings, ManualSettings):
                place = "x = {:g} mm, y = {:g} mm".format(*places[name])
                self._supervisor.ask(request.format(name, place), settings.patience_s)
        time.sleep(max(it.settle_s for it in stages.values()))
        if lower:
            self._positions_mm |= places
            self.unchecked_probes |= {name for name, it in stages.items() if it.lift or it.by_hand}

    @contextmanager
    def _in_motion(self, names: Iterable[str]) -> Iterator[None]:
        self._connections.source_off()
        for name in names:
            self._positions_mm.pop(name, None)
        try:
            yield
        except BaseException:
            with ExitStack() as stops:
                for name in names:
                    stops.callback(self.stages[name].abandon_move)
            raise

    @contextmanager
    def _blaming(self, name: str) -> Iterator[Positioner]:
        try:
            yield self.stages[name]
        except InstrumentError:
            self.failed_stage = name
            raise
