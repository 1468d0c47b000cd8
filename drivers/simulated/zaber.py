"""A chain of Zaber devices, in the ASCII protocol."""

import math
import re
from dataclasses import dataclass, field
from typing import Any

from .bench import Bench
from .device import SIMULATED
from .motion import ACCELERATION_MM_PER_S2, Gantry, Motor, StageDevice

_COMMAND = re.compile(r"/(\d+)? *(\d\b)? *(\d\d?\b)? *([^:]*)(?::(\w\w))?")
_DEVICE_SETTINGS = {"deviceid": "30222", "system.serial": SIMULATED, "version": "7.30"}
_FLAGS_BY_PRIORITY = ("FS", "WT", "WM", "WR", "NI")


class _Rejected(Exception):
    pass


@dataclass
class _Axis:
    motor: Motor
    steps_per_mm: float
    flags: set[str] = field(default_factory=lambda: {"WR"})
    error_mm: float = 0.0
    """What it believes, less the truth."""
    homing: bool = False
    resolution: int = 64

    def steps(self, length_mm: float) -> str:
        return str(round(length_mm * self.steps_per_mm))

    def power_up(self) -> None:
        self.motor.stop()
        self.flags, self.error_mm, self.homing = {"WR"}, -self.motor.position_mm(), False

    def notice_arrival(self) -> None:
        if self.homing and not self.motor.moving():
            self.homing, self.error_mm = False, 0.0
            self.flags.discard("WR")


class SimulatedZaber(StageDevice):
    latency_s = 0.004  # a command and its reply at 115200 baud
    faults = (*StageDevice.faults, "stage_displaced", "zaber_running_hot")
    quirks = ("zaber_moves_unhomed", "zaber_checksums", "zaber_alerts", "zaber_no_resolution")

    def __init__(self, gantry: Gantry, settings: Any) -> None:
        super().__init__(gantry)
        numbers = [*settings.axes, settings.lift_axis]
        sizes_um = [settings.microstep_um] * 2 + [
            settings.lift_microstep_um or settings.microstep_um
        ]
        self._axes = {
            numbers[index]: _Axis(motor, 1000 / sizes_um[index], resolution=settings.resolution)
            for index, motor in enumerate(gantry.motors)
        }
        for axis in self._axes.values():
            axis.power_up()

    def answer(self, message: str) -> bytes:
        if not (found := _COMMAND.fullmatch(message.strip())):
            return b""
        if found[5] and (sum(message.partition(":")[0][1:].encode()) + int(found[5], 16)) % 256:
            return b""
        if self.strikes("stage_power_cut"):
            for it in self._axes.values():
                it.power_up()
        device, axis = int(found[1] or 0), int(found[2] or 0)
        message_id = f" {int(found[3]):02d}" if found[3] else ""
        chain = sorted({number for number, _ in self._axes if device in (0, number)})
        return b"".join(
            self._line(f"@{it:02d} {axis}{message_id} {self._reply(it, axis, found[4].split())}")
            for it in chain
        )

    def _line(self, text: str) -> bytes:
        if "zaber_checksums" in self.bench.quirks:
            text += f":{(sum(text[1:].encode()) & 0xFF ^ 0xFF) + 1 & 0xFF:02X}"
        return f"{text}\r\n".encode()

    def _reply(self, device: int, number: int, words: list[str]) -> str:
        axes = {
            key: it for key, it in self._axes.items() if key[0] == device and number in (0, key[1])
        }
        try:
            if not axes:
                raise _Rejected("BADAXIS")
            verdict, data = "OK", self._perform_on_all(axes, words)
        except _Rejected as reason:
            verdict, data = "RJ", str(reason)
        busy = any(axis.motor.moving() for axis in axes.values())
        flag = [*self._flags(list(axes.values())), "--"][0]
        return f"{verdict} {'BUSY' if busy else 'IDLE'} {flag} {data}"

    def _flags(self, axes: list[_Axis]) -> list[str]:
        raised = {"WT"} if "zaber_running_hot" in self.bench.faults else set()
        for axis in axes:
            axis.notice_arrival()
            raised |= axis.flags
        return [flag for flag in _FLAGS_BY_PRIORITY if flag in raised]

    def _perform_on_all(self, axes: dict[tuple[int, int], _Axis], words: list[str]) -> str:
        match words:
            case ["get", name] if name in _DEVICE_SETTINGS:
                return _DEVICE_SETTINGS[name]
            case ["get", "system.axiscount"]:
                return str(len(axes))
            case ["warnings"] | ["warnings", "clear"]:
                flags = self._flags(list(axes.values()))
                for axis in axes.values() if "clear" in words else ():
                    axis.flags.discard("FS")
                return " ".join([f"{len(flags):02d}", *flags])
        results = []
        for key, axis in axes.items():
            axis.notice_arrival()
            results.append(self._perform(axis, words))
            if words[:1] in (["move"], ["home"]):
                self._alert_on_arrival(key, axis.motor)
        return " ".join(filter(None, results)) or "0"

    def _alert_on_arrival(self, key: tuple[int, int], motor: Motor) -> None:
        if "zaber_alerts" in self.bench.quirks and math.isfinite(motor.arrival_s):
            self.send_at(motor.arrival_s, lambda: self._line(f"!{key[0]:02d} {key[1]} IDLE --"))

    def _perform(self, axis: _Axis, words: list[str]) -> str:
        motor = axis.motor
        match words:
            case []:
                self.bench.skip_to(motor.arrival_s)
            case ["get", "pos"]:
                self.bench.skip_to(motor.arrival_s)
                axis.notice_arrival()
                if self.strikes("stage_displaced"):
                    axis.error_mm -= motor.push()
                    axis.flags.add("WM")
                return axis.steps(motor.position_mm() + axis.error_mm)
            case ["get", "resolution"] if "zaber_no_resolution" not in self.bench.quirks:
                return str(axis.resolution)
            case ["set", "resolution", count] if count.isdecimal() and int(count):
                axis.steps_per_mm *= int(count) / axis.resolution
                axis.resolution = int(count)
            case ["get", "limit.min"]:
                return "0"
            case ["get", "limit.max"]:
                return axis.steps(motor.travel_mm[1])
            case ["get", "maxspeed"]:
                return axis.steps(motor.speed_mm_per_s * 1.6384)
            case ["get", "accel"]:
                return axis.steps(ACCELERATION_MM_PER_S2 * 1.6384e-4)
            case ["home"]:
                axis.flags -= {"WM", "NI"}
                axis.homing = not self.strikes("stage_homing_fails")
                if axis.homing:
                    motor.go_to(0)
                else:
                    axis.flags.add("FS")
            case ["move", "abs" | "rel" as kind, steps] if re.fullmatch(r"-?\d+", steps):
                from_mm = motor.position_mm() + axis.error_mm if kind == "rel" else 0
                self._move(axis, from_mm + int(steps) / axis.steps_per_mm)
            case ["stop" | "estop"]:
                if motor.moving():
                    axis.flags.add("NI")
                axis.homing = False
                motor.stop()
            case _:
                raise _Rejected("BADDATA" if words[0] == "move" else "BADCOMMAND")
        return ""

    def _move(self, axis: _Axis, target_mm: float) -> None:
        unhomed = "WR" in axis.flags and "zaber_moves_unhomed" not in self.bench.quirks
        if unhomed or not 0 <= int(axis.steps(target_mm)) <= int(
            axis.steps(axis.motor.travel_mm[1])
        ):
            raise _Rejected("BADDATA")
        axis.flags -= {"WM", "NI"}
        if not self.drive(axis.motor, target_mm - axis.error_mm):
            axis.flags.add("FS")


def simulate(bench: Bench, name: str, settings: Any) -> SimulatedZaber:
    return SimulatedZaber(Gantry(bench, name, settings, [1, 1, 1]), settings)
