"""A SCPI switch matrix."""

import re

from .bench import Bench
from .device import SIMULATED
from .scpi import WRONG_TYPE, Refusal, ScpiDevice


class SimulatedSwitch(ScpiDevice):
    faults = ("relay_stuck_closed", "relay_stuck_open")

    def __init__(self, bench: Bench) -> None:
        super().__init__(bench, f"TONEBURST,SWITCH,{SIMULATED},1.0")
        self.operations = 0
        self.on("ROUTe:OPEN:ALL", self._open_all)
        self.on("ROUTe:CLOSe", self._close)
        self.on("ROUTe:CLOSe?", self._closed)

    def _open_all(self, _: str) -> None:
        self.operations += 1
        route = self.bench.route
        self.bench.route = route[:1] if route and self.strikes("relay_stuck_closed") else ()

    def _close(self, listed: str) -> None:
        closing = _channels(listed)[self.strikes("relay_stuck_open") :]
        self.bench.route = tuple(sorted({*self.bench.route, *closing}))

    def _closed(self, listed: str) -> str:
        return ",".join(f"{channel in self.bench.route:d}" for channel in _channels(listed))


def _channels(listed: str) -> list[int]:
    if not re.fullmatch(r"\(@\d+(,\d+)*\)", listed):
        raise Refusal(WRONG_TYPE, "Data type error")
    return [int(channel) for channel in listed[2:-1].split(",")]


def simulate(bench: Bench, name: str, settings: object) -> SimulatedSwitch:
    return SimulatedSwitch(bench)
