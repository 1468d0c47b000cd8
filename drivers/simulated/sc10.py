"""A Thorlabs SC10 shutter in front of a free-running laser."""

from typing import Any

from .bench import Bench
from .device import SIMULATED, Device

_BLADE_TRAVEL_S = 0.012


class SimulatedSc10(Device):
    link = "serial"
    terminator = b"\r"
    latency_s = 0.01
    faults = ("interlock_tripped", "shutter_stuck_open", "shutter_left_open")

    def __init__(self, bench: Bench, laser_rate_hz: float = 10.0) -> None:
        super().__init__(bench)
        bench.period_s = 1 / laser_rate_hz
        bench.beam = self.aperture
        self.enabled = "shutter_left_open" in bench.faults
        self._stuck = False
        self._toggled_s = -1.0
        self.mode = "1"

    def aperture(self, time_s: float) -> float:
        if self._stuck:
            return 1.0
        travelled = min(max((time_s - self._toggled_s) / _BLADE_TRAVEL_S, 0), 1)
        return travelled if self.enabled else 1 - travelled

    def answer(self, message: str) -> bytes:
        value = self._perform(message.strip())
        return (f"{message}\r{value}\r> " if value else f"{message}\r> ").encode("latin-1")

    def _perform(self, command: str) -> str:
        tripped = "interlock_tripped" in self.bench.faults
        match command.split("="):
            case ["id?"]:
                return f"THORLABS SC10 VERSION 1.07 {SIMULATED}"
            case ["ens?"]:
                return f"{self.enabled:d}"
            case ["ens"]:
                if self.enabled or not tripped:
                    self._stuck |= self.enabled and self.strikes("shutter_stuck_open")
                    self.enabled, self._toggled_s = not self.enabled, self.bench.clock.now_s()
                    self.bench.audit_beam(opening=self.enabled)
            case ["closed?"]:
                return f"{self.aperture(self.bench.clock.now_s()) == 0:d}"
            case ["interlock?"]:
                return f"{tripped:d}"
            case ["mode?"]:
                return self.mode
            case ["mode", "1" | "2" | "3" | "4" | "5" as mode]:
                self.mode = mode
            case ["mode", _]:
                return "Command error CMD_ARG_INVALID"
            case _:
                return "Command error CMD_NOT_DEFINED"
        return ""


def simulate(bench: Bench, name: str, settings: Any) -> SimulatedSc10:
    return SimulatedSc10(bench, settings.laser_rate_hz)
