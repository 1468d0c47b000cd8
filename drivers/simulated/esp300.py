"""A Newport ESP300 motion controller."""

import re
from collections import deque
from dataclasses import dataclass
from typing import Any

from .bench import Bench
from .device import SIMULATED
from .motion import ACCELERATION_MM_PER_S2, Gantry, Motor, StageDevice, working_points_mm

_COMMAND = re.compile(r"(\d*)([A-Z]{2})(.*)")
_GENERAL_ERRORS = {
    0: "NO ERROR DETECTED",
    4: "EMERGENCY STOP ACTIVATED",
    6: "COMMAND DOES NOT EXIST",
    7: "PARAMETER OUT OF RANGE",
    9: "AXIS NUMBER OUT OF RANGE",
    37: "AXIS NUMBER MISSING",
    38: "COMMAND PARAMETER MISSING",
}
_AXIS_ERRORS = {
    3: "FOLLOWING ERROR THRESHOLD EXCEEDED",
    4: "POSITIVE HARDWARE LIMIT DETECTED",
    6: "POSITIVE SOFTWARE LIMIT DETECTED",
    7: "NEGATIVE SOFTWARE LIMIT DETECTED",
    8: "MOTOR NOT CONNECTED",
    13: "MOTOR NOT ENABLED",
    20: "HOMING ABORTED",
}
_UNITS_MM = {2: 1.0, 3: 1e-3, 4: 25.4}
_CENTRED_WITHIN_MM = 100


class _Refused(Exception):
    pass


@dataclass
class _Axis:
    number: int
    motor: Motor
    unit: int
    limits_mm: dict[str, float]
    on: bool = False
    error_mm: float = 0.0
    """What it believes, less the truth."""

    def power_up(self) -> None:
        self.motor.stop()
        self.on, self.error_mm = False, -self.motor.position_mm()

    def text(self, length_mm: float) -> str:
        return f"{length_mm / _UNITS_MM[self.unit]:.5f}"

    def mm(self, value: str) -> float:
        try:
            return float(value) * _UNITS_MM[self.unit]
        except ValueError:
            raise _Refused(7 if value else 38) from None

    def refusal(self, code: int) -> _Refused:
        return _Refused(100 * self.number + code)


class SimulatedEsp300(StageDevice):
    terminator = b"\r"
    faults = (*StageDevice.faults, "stage_displaced", "esp_hard_limit", "esp_emergency_stop")
    quirks = (
        "esp_announces_limits",
        "esp_keeps_one_error",
        "esp_refusal_reads_busy",
        "esp_micrometres",
    )

    def __init__(self, gantry: Gantry, settings: Any) -> None:
        super().__init__(gantry)
        quirks = self.bench.quirks
        self._errors: deque[int] = deque(maxlen=1 if "esp_keeps_one_error" in quirks else 10)
        self._announced = ""
        self._axes = {}
        for number, motor in zip([*settings.axes, settings.lift_axis], gantry.motors, strict=False):
            limits_mm = dict(zip(("SL", "SR"), motor.travel_mm, strict=True))
            unit = 3 if "esp_micrometres" in quirks else 2
            self._axes[number] = _Axis(number, motor, unit, limits_mm)
            self._axes[number].power_up()

    def answer(self, message: str) -> bytes:
        if self.strikes("stage_power_cut"):
            self._errors.clear()
            for axis in self._axes.values():
                axis.power_up()
        replies = []
        for command in filter(None, re.sub(r"\s", "", message).upper().split(";")):
            try:
                replies.append(self._perform(command))
            except _Refused as refusal:
                self._errors.append(refusal.args[0])
        lines, self._announced = [self._announced, *replies], ""
        return "".join(f"{line}\r\n" for line in lines if line).encode()

    def _perform(self, command: str) -> str | None:
        if not (found := _COMMAND.fullmatch(command)):
            raise _Refused(6)
        number, name, value = found.groups()
        if name == "VE":
            return f"ESP300 Version 3.08 09/09/02 {SIMULATED}"
        if name in ("TE", "TB"):
            code = self._errors.popleft() if self._errors else 0
            text = _AXIS_ERRORS[code % 100] if code >= 100 else _GENERAL_ERRORS[code]
            ticks = int(2500 * self.bench.clock.now_s())
            return str(code) if name == "TE" else f"{code}, {ticks}, {text}"
        if not number:
            raise _Refused(37)
        if int(number) not in self._axes:
            raise _Refused(100 * int(number) + 8 if 1 <= int(number) <= 3 else 9)
        axis = self._axes[int(number)]
        if value == "?" or name == "TP":
            return self._query(axis, name)
        self._set(axis, name, value)
        return None

    def _query(self, axis: _Axis, name: str) -> str:
        motor = axis.motor
        match name:
            case "MD":
                self.bench.skip_to(motor.arrival_s)
                refused = self._errors and "esp_refusal_reads_busy" in self.bench.quirks
                return f"{not (motor.moving() or refused):d}"
            case "TP":
                if self.strikes("stage_displaced"):
                    motor.push()
                return axis.text(motor.position_mm() + axis.error_mm)
            case "MO":
                return f"{axis.on:d}"
            case "SN":
                return str(axis.unit)
            case "SL" | "SR":
                return axis.text(axis.limits_mm[name])
            case "VA":
                return axis.text(motor.speed_mm_per_s)
            case "AC" | "AG":
                return axis.text(ACCELERATION_MM_PER_S2)
        raise _Refused(6)

    def _set(self, axis: _Axis, name: str, value: str) -> None:
        motor = axis.motor
        match name:
            case "MO" | "MF":
                axis.on = name == "MO"
            case "OR":
                if not axis.on or self.strikes("stage_homing_fails"):
                    raise axis.refusal(20 if axis.on else 13)
                # Mode 0, which is the one stored here, seeks no switch: only the count of zero.
                if value not in ("", "0"):
                    axis.error_mm = 0.0
                motor.go_to(-axis.error_mm)
            case "PA":
                self._move(axis, axis.mm(value))
            case "PR":
                self._move(axis, motor.position_mm() + axis.error_mm + axis.mm(value))
            case "ST":
                motor.stop()
            case "WS":  # holds every later command
                self.bench.clock.spend(max(motor.arrival_s - self.bench.clock.now_s(), 0))
            case "DH":
                axis.error_mm = axis.mm(value or "0") - motor.position_mm()
            case "SL" | "SR":
                axis.limits_mm[name] = axis.mm(value)
            case "VA" if axis.mm(value) > 0:
                motor.speed_mm_per_s = axis.mm(value)
            case "SN" if value in map(str, _UNITS_MM):
                axis.unit = int(value)
            case _:
                raise _Refused(7 if name in ("SN", "VA") else 6)

    def _move(self, axis: _Axis, target_mm: float) -> None:
        if self.strikes("esp_emergency_stop"):
            self.gantry.stop()
            for each in self._axes.values():
                each.on = False
            raise _Refused(4)
        if not axis.on:
            raise axis.refusal(13)
        if not axis.limits_mm["SL"] <= target_mm <= axis.limits_mm["SR"]:
            raise axis.refusal(6 if target_mm > axis.limits_mm["SR"] else 7)
        if self.strikes("esp_hard_limit"):
            axis.motor.go_part_way(target_mm - axis.error_mm)
            self._announced = f"E{axis.number}04" * ("esp_announces_limits" in self.bench.quirks)
            raise axis.refusal(4)
        if not self.drive(axis.motor, target_mm - axis.error_mm):
            axis.on = False
            raise axis.refusal(3)


def simulate(bench: Bench, name: str, settings: Any) -> SimulatedEsp300:
    """Newport stages often have their home in the middle."""
    points_mm = working_points_mm(settings)
    signs = [(it > _CENTRED_WITHIN_MM) - (it < -_CENTRED_WITHIN_MM) for it in points_mm[:2]]
    signs += [1 if it > 0 else -1 for it in points_mm[2:]]
    return SimulatedEsp300(Gantry(bench, name, settings, signs), settings)
