"""An operator who puts the probe wherever a manual stage's display says."""

from typing import Any

from ...models.schema import Point
from .bench import Bench
from .device import Device

_POOR_COUPLING = 0.1


class SimulatedOperator(Device):
    link = "serial"
    faults = ("poor_coupling",)

    def __init__(self, bench: Bench, carries: str) -> None:
        super().__init__(bench)
        self._at_mm = (0.0, 0.0)
        self._coupling = 0.0
        others = bench.coupling
        bench.coupling = lambda time_s: others(time_s) * self._coupling
        bench.carriers[carries] = self

    def answer(self, message: str) -> bytes:
        x_mm, y_mm = map(float, message.strip("()").split(","))
        self._at_mm = (x_mm, y_mm)
        self._coupling = _POOR_COUPLING if self.strikes("poor_coupling") else 1.0
        self.bench.moves_with_beam_on += self.bench.beam(self.bench.clock.now_s()) > 0
        return f"{message}\n".encode()

    def position_mm(self, time_s: float) -> Point:
        return self._at_mm

    def moving(self, time_s: float) -> bool:
        return False


def simulate(bench: Bench, name: str, settings: Any) -> SimulatedOperator:
    return SimulatedOperator(bench, name)
