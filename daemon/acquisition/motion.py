"""A station's stages, moving together. None starts unless the source is confirmed off."""

import time
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import ExitStack, contextmanager

from ...drivers.instrument import InstrumentError
from ...drivers.stages.manual import ManualSettings
from ...drivers.stages.positioner import Positioner
from ...drivers.stages.role import Stage, StageSettings
from ...models.schema import Point
from .supervisor import Supervisor

Places = dict[str, Point]

# A step's usual patience covers several waits of this length.
_SHORT_WAIT_S = 30.0
_POLL_S = 0.005


class Motion:
    def __init__(self, source_off: Callable[[], None], supervisor: Supervisor) -> None:
        self._source_off, self._supervisor = source_off, supervisor
        self.stages: dict[str, Positioner] = {}
        self.failed_stage: str | None = None
        """The stage that has failed since the last reconnection, if one has."""
        self.unchecked_probes: set[str] = set()
        """Those put down since their coupling was last found good."""
        self._positions_mm: Places = {}
        self._under_way: Places = {}
        self._settled_s = 0.0

    def take_up(self, name: str, stage: Stage, settings: StageSettings) -> None:
        self.stages[name] = Positioner(name, stage, settings, self._expect)

    def forget(self, name: str) -> None:
        for known in (self.stages, self._positions_mm, self._under_way):
            known.pop(name, None)

    def check_reach(self, places: Places) -> None:
        """Raises ValueError for a position beyond the controller's or the user's limits."""
        for name, specimen_mm in places.items():
            self.stages[name].check_reach(specimen_mm)

    def move(self, places: Places, lower: bool = True) -> None:
        self.set_off(places, lower)
        self.arrive(places)

    def set_off(self, places: Places, lower: bool = True) -> None:
        """Returns as soon as there is nothing left to do but wait, which `arrive` does."""
        self.check_reach(places)
        if self._under_way.items() - places.items() or self._moves_to(places):
            self.come_to_rest()
            self._place(self._moves_to(places), "Place the {} at {}", lower)

    def go_on(self, places: Places, onward: Places) -> None:
        """Checks that the stages are still at `places`, and starts any that are free to go onward.

        The source must have been confirmed off just now. A probe stays until its shots have been
        found good, since it could not be put back as it was.
        """
        moves = self._moves_to(onward)
        if self.unchecked_probes or not self._are_free(moves) or moves.keys() - places.keys():
            moves = {}
        self.check_reach(moves)
        self._verify(moves)
        with self._stopping_on_failure(moves):
            self._start(moves, Positioner.start_from_rest)
        self._verify(places.keys() - moves.keys())

    def arrive(self, places: Places) -> None:
        """Returns once every stage is where it should be, and has settled."""
        self._verify(places.keys() - self._under_way.keys())
        self.come_to_rest()
        sleep_until(self._settled_s)

    def has_time_to_spare(self) -> bool:
        """Whether `arrive` would have to wait."""
        settles = any(self.stages[name].settings.settle_s for name in self._under_way)
        return settles or time.monotonic() < self._settled_s or self._moving()

    def wait_until_due_within(self, lead_s: float) -> None:
        """Returns this long before `arrive` is expected to."""
        while self._under_way and time.monotonic() < self._due_s() - lead_s:
            if self._moving():
                time.sleep(_POLL_S)
            else:
                self.come_to_rest()
        sleep_until(self._due_s() - lead_s)

    def come_to_rest(self) -> None:
        with self._stopping_on_failure(self._under_way):
            for name in self._under_way:
                with self._blaming(name) as stage:
                    stage.finish_move()
        self._settled_s = self._due_s()
        self._positions_mm |= self._under_way
        self._under_way = {}

    def halt(self) -> None:
        self._abandon(self._under_way)

    def reseat(self, probes: Iterable[str]) -> None:
        places = {name: self._positions_mm[name] for name in probes}
        self._place(places, "The signal is weak. Renew the couplant and place the {} again at {}")

    def get_clear(self, name: str, home: bool = False) -> None:
        """Raises the stage's probe, and homes it if asked to or if it has to be."""
        self._source_off()
        self._positions_mm.pop(name, None)
        with self._stopping_on_failure([name]), self._blaming(name) as stage:
            if home:
                stage.home()
            stage.get_clear()

    def _moves_to(self, places: Places) -> Places:
        return dict(it for it in places.items() if it not in self._bound_for_mm.items())

    @property
    def _bound_for_mm(self) -> Places:
        return self._positions_mm | self._under_way

    def _are_free(self, names: Iterable[str]) -> bool:
        """Whether none of them touches the specimen."""
        return not any(it.lift or it.by_hand for it in (self.stages[n].settings for n in names))

    def _place(self, places: Places, request: str, lower: bool = True) -> None:
        if not places:
            return
        self._source_off()
        with self._stopping_on_failure(places):
            self._start(places, Positioner.start_move)
        if self._are_free(places):
            return
        self.come_to_rest()
        probes = {name: places[name] for name in places if not self._are_free([name])}
        for name in probes:
            del self._positions_mm[name]
        with self._stopping_on_failure(probes):
            for name in probes if lower else ():
                with self._blaming(name) as stage:
                    stage.lower()
        for name, specimen_mm in probes.items():
            settings = self.stages[name].settings
            # Only now, when nothing moves any more, may a hand reach in.
            if isinstance(settings, ManualSettings):
                place = "x = {:g} mm, y = {:g} mm".format(*specimen_mm)
                self._supervisor.ask(request.format(name, place), settings.patience_s)
            self._settled_s = max(self._settled_s, time.monotonic() + settings.settle_s)
        if lower:
            self._positions_mm |= probes
            self.unchecked_probes |= probes.keys()

    def _start(self, places: Places, start: Callable[[Positioner, Point], None]) -> None:
        for name, specimen_mm in places.items():
            self._positions_mm.pop(name, None)
            with self._blaming(name) as stage:
                start(stage, specimen_mm)
            self._under_way[name] = specimen_mm

    def _verify(self, names: Iterable[str]) -> None:
        """Raises PositionLost if one is no longer where it was sent."""
        for name in names:
            with self._blaming(name) as stage:
                stage.verify()

    def _moving(self) -> bool:
        with self._stopping_on_failure(self._under_way):
            for name in self._under_way:
                with self._blaming(name) as positioner:
                    if positioner.stage.moving():
                        return True
        return False

    def _due_s(self) -> float:
        stages = [self.stages[name] for name in self._under_way]
        return max([self._settled_s, *(it.at_rest_s + it.settings.settle_s for it in stages)])

    def _expect(self, wait_s: float) -> None:
        if wait_s > _SHORT_WAIT_S:
            self._supervisor.expect(wait_s + 4 * _SHORT_WAIT_S)

    def _abandon(self, names: Collection[str]) -> None:
        with ExitStack() as stops:
            for name in list(names):
                self._positions_mm.pop(name, None)
                self._under_way.pop(name, None)
                stops.callback(self.stages[name].abandon_move)

    @contextmanager
    def _stopping_on_failure(self, names: Collection[str]) -> Iterator[None]:
        try:
            yield
        except BaseException:
            self._abandon(names)
            raise

    @contextmanager
    def _blaming(self, name: str) -> Iterator[Positioner]:
        try:
            yield self.stages[name]
        except InstrumentError:
            self.failed_stage = name
            raise


def sleep_until(time_s: float) -> None:
    if (left_s := time_s - time.monotonic()) > 0:
        time.sleep(left_s)
