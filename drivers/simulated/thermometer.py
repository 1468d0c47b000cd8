"""A multimeter with a temperature probe on the specimen."""

from typing import Any

import numpy as np

from .bench import Bench
from .device import SIMULATED
from .scpi import ScpiDevice, choice

_NOISE_C = 0.02
_UNIT = "UNIT:TEMPerature"


class SimulatedThermometer(ScpiDevice):
    faults = ("sensor_open",)
    quirks = ("unit_set_by_hand",)

    def __init__(self, bench: Bench, unit: str = "C") -> None:
        super().__init__(bench, f"TONEBURST,THERMOMETER,{SIMULATED},1.0")
        if "unit_set_by_hand" in bench.quirks:
            self.values[_UNIT] = unit
        else:  # as the last user may have left it
            self.add_knobs({_UNIT: (choice("C", "F", "K"), "F")})
        self._rng = np.random.default_rng([bench.settings.seed, 4])
        for header in ("MEASure[:SCALar]:TEMPerature?", "READ?", "FETCh?"):
            self.on(header, self._read)

    def _read(self, _: str) -> str:
        if self.strikes("sensor_open"):
            return "+9.90000000E+37"
        celsius = self._rng.normal(self.bench.temperature_c(), _NOISE_C)
        in_each_unit = {"C": celsius, "F": celsius * 9 / 5 + 32, "K": celsius + 273.15}
        return f"{in_each_unit[self.values[_UNIT]]:+.8E}"


def simulate(bench: Bench, name: str, settings: Any) -> SimulatedThermometer:
    return SimulatedThermometer(bench, settings.unit)
