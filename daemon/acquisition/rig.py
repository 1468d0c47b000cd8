"""A station's instruments, connected and locked. The rules that keep a laser safe are here."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

from ...drivers.instrument import InstrumentError, InstrumentSettings
from ...drivers.registry import connect
from ...drivers.scopes.role import Scope
from ...drivers.sources.role import Source
from ...drivers.stages.role import Stage
from ...drivers.switches.role import Switch
from ...models.errors import ToneburstError
from ...models.schema import Point
from ..host import instrument_lock
from ..station.schema import Instruments


class Rig:
    def __init__(self, instruments: Instruments) -> None:
        self._instruments = instruments
        self._positions_mm: dict[str, Point] = {}
        drivers, problems = {}, []
        with ExitStack() as opened:
            for name, role, settings in instruments.each():
                try:
                    drivers[name] = opened.enter_context(_held(role, settings))
                except ToneburstError as error:
                    problems.append(f"{name}: {error}")
            if problems:
                raise InstrumentError("\n".join(problems))
            self._opened = opened.pop_all()
        self.identities: dict[str, str] = {name: it.identity for name, it in drivers.items()}
        self.scope: Scope = drivers["scope"]
        self.source: Source = drivers["source"]
        self.switch: Switch | None = drivers.get("switch")
        self.thermometer: Any = drivers.get("thermometer")
        self.stages: dict[str, Stage] = {name: drivers[name] for name in instruments.stages}

    def check_reach(self, positions_mm: dict[str, Point]) -> None:
        """Raises ValueError for a position beyond the controller's or the user's limits."""
        for name, specimen_mm in positions_mm.items():
            settings = self._instruments.stages[name]
            for travel_mm in filter(None, (self.stages[name].travel_mm, settings.travel_mm)):
                for axis, at_mm, (low_mm, high_mm) in zip(
                    "xy", settings.axes_mm(specimen_mm), travel_mm, strict=True
                ):
                    if not low_mm <= at_mm <= high_mm:
                        raise ValueError(
                            f"the {name} stage's {axis} axis would go to {at_mm:g} mm, outside its "
                            f"travel of {low_mm:g} to {high_mm:g} mm; change the layout or "
                            f"instruments.stages.{name}.origin_mm"
                        )

    def move(self, positions_mm: dict[str, Point]) -> None:
        self.check_reach(positions_mm)
        moves = {
            name: mm for name, mm in positions_mm.items() if self._positions_mm.get(name) != mm
        }
        if not moves:
            return
        self.source.off()
        self._positions_mm = {}
        try:
            for name, specimen_mm in moves.items():
                self.stages[name].start_move(self._instruments.stages[name].axes_mm(specimen_mm))
            for name in moves:
                self.stages[name].finish_move()
        except BaseException:
            for name in moves:
                with suppress(InstrumentError):
                    self.stages[name].stop()
            raise
        time.sleep(max(self._instruments.stages[name].settle_s for name in moves))
        self._positions_mm = positions_mm

    def shoot(self, shots: int) -> None:
        """Has the configured scope record this many shots."""
        self.scope.arm()
        try:
            self.source.fire(shots)
            self.scope.wait(1.5 * shots * self.source.period_s + self._instruments.scope.timeout_s)
        finally:
            self.source.off()

    def close(self) -> None:
        with self._opened:
            self.source.off()


def turn_sources_off(instruments: Instruments) -> None:
    """For when the process that held the rig can no longer be trusted to have done so."""
    with _held("source", instruments.source) as source:
        source.off()


@contextmanager
def _held(role: str, settings: InstrumentSettings) -> Iterator[Any]:
    with ExitStack() as stack:
        if settings.address:
            stack.enter_context(instrument_lock(settings.address))
        driver = connect(role, settings)
        stack.callback(driver.close)
        yield driver
