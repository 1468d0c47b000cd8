"""A chain of Zaber devices, in the ASCII protocol."""

import re
from dataclasses import dataclass, field

from .bench import Bench
from .device import SIMULATED, Device
from .motion import Gantry, Motor

_COMMAND = re.compile(r"/(\d+)? *(\d\b)? *(\d\d?\b)? *([^:]*)(:\w\w)?")
_DEVICE_SETTINGS = {"deviceid": "30222", "system.serial": SIMULATED, "version": "7.30"}
_FLAGS_BY_PRIORITY = ("FS", "WR")


class _Rejected(Exception):
    pass


@dataclass
class _Axis:
    motor: Motor
    flags: set[str] = field(default_factory=lambda: {"WR"})


class SimulatedZaber(Device):
    link = "serial"

    def __init__(
        self,
        bench: Bench,
        gantry: Gantry,
        microstep_um: float,
        numbers: tuple[tuple[int, int], ...] = ((1, 1), (1, 2)),
    ) -> None:
        super().__init__(bench)
        self._steps_per_mm = 1000 / microstep_um
        self._axes = {it: _Axis(motor) for it, motor in zip(numbers, gantry.motors, strict=True)}

    def answer(self, message: str) -> bytes:
        if not (found := _COMMAND.fullmatch(message.strip())):
            return b""
        device, axis = int(found[1] or 0), int(found[2] or 0)
        message_id = f" {int(found[3]):02d}" if found[3] else ""
        chain = sorted({number for number, _ in self._axes if device in (0, number)})
        return "".join(
            f"@{number:02d} {axis}{message_id} {self._reply(number, axis, found[4].split())}\r\n"
            for number in chain
        ).encode()

    def _reply(self, device: int, number: int, words: list[str]) -> str:
        axes = [axis for (at, n), axis in self._axes.items() if at == device and number in (0, n)]
        try:
            if not axes:
                raise _Rejected("BADAXIS")
            if len(words) == 2 and words[0] == "get" and words[1] in _DEVICE_SETTINGS:
                verdict, data = "OK", _DEVICE_SETTINGS[words[1]]
            else:
                results = [self._perform(axis, words) for axis in axes]
                verdict, data = "OK", " ".join(filter(None, results)) or "0"
        except _Rejected as reason:
            verdict, data = "RJ", str(reason)
        busy = any(axis.motor.moving(self.bench.clock.now_s()) for axis in axes)
        raised = [flag for flag in _FLAGS_BY_PRIORITY if any(flag in axis.flags for axis in axes)]
        return f"{verdict} {'BUSY' if busy else 'IDLE'} {[*raised, '--'][0]} {data}"

    def _perform(self, axis: _Axis, words: list[str]) -> str:
        motor = axis.motor
        match words:
            case []:
                self.bench.skip_to(motor.arrival_s)
            case ["get", "pos"]:
                self.bench.skip_to(motor.arrival_s)
                return self._steps(motor.position_mm(self.bench.clock.now_s()))
            case ["get", "limit.min"]:
                return "0"
            case ["get", "limit.max"]:
                return self._steps(motor.travel_mm)
            case ["get", "maxspeed"]:
                return self._steps(motor.speed_mm_per_s * 1.6384)
            case ["home"]:
                motor.go_to(0)
                axis.flags.discard("WR")
            case ["move", "abs", steps]:
                self._move(axis, steps)
            case ["stop" | "estop"]:
                motor.stop()
            case ["warnings"] | ["warnings", "clear"]:
                listed = " ".join([f"{len(axis.flags):02d}", *sorted(axis.flags)])
                if "clear" in words:
                    axis.flags &= {"WR"}
                return listed
            case _:
                raise _Rejected("BADCOMMAND")
        return ""

    def _move(self, axis: _Axis, steps: str) -> None:
        limit = int(self._steps(axis.motor.travel_mm))
        if "WR" in axis.flags or not steps.isdecimal() or int(steps) > limit:
            raise _Rejected("BADDATA")
        if "stage_stall" in self.bench.faults:
            axis.flags.add("FS")
        else:
            axis.motor.go_to(int(steps) / self._steps_per_mm)

    def _steps(self, length_mm: float) -> str:
        return str(round(length_mm * self._steps_per_mm))
