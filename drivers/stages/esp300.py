"""Newport ESP300 and ESP301 motion controllers."""

import re
from collections.abc import Sequence
from typing import Literal

from pydantic import Field, PositiveInt

from ...models.errors import BadInput
from ..instrument import InstrumentError
from ..interlock import Interlocked
from ..links.serial import SerialLink
from .numbered import NumberedAxes
from .role import LIFT, Axis, PositionLost

Number = Literal[1, 2, 3]

_MM_PER_UNIT = {2: 1.0, 3: 1e-3, 4: 25.4}
_ERROR = re.compile(r" *(\d+), *\d+, *(.*)")
_EMERGENCY_STOP_OR_INTERLOCK = (4, 8)
_LONGEST_ERROR_QUEUE = 100


class Esp300Settings(NumberedAxes):
    axes: tuple[Number, Number] = (1, 2)
    """The axis number for x, then for y."""
    lift_axis: Number = 3
    """The axis number of the lift, if there is one."""
    home_mode: int = Field(1, ge=1, le=6)
    """What homing seeks: 1 the home switch and index, 2 the switch alone, 3 to 6 a limit."""
    baud: PositiveInt = 19200
    """921600 for an ESP301's USB port."""


class Esp300Stage:
    """The controller cannot say whether it was ever homed, so each connection homes it."""

    Settings = Esp300Settings

    def __init__(self, settings: Esp300Settings) -> None:
        self._settings, self._numbers = settings, settings.numbers
        self._homed: set[int] = set()
        self._under_way = list(self._numbers)
        self._link = SerialLink(settings, settings.baud, rtscts=True)
        with self._link.closed_on_failure():
            # Replies do not name their command, so only their form shows the link to be in step.
            self._link.write("VE?\r")
            self.identity = self._link.read_matching("\r\n", lambda it: "ESP" in it).strip()
            self._errors()
            self._mm_per_unit = {number: self._unit_mm(number) for number in self._numbers}
            self.axes = [self._describe(number) for number in self._numbers]

    def start_homing(self, axes: Sequence[int]) -> None:
        # Old errors are what homing mends, but a lift that just failed may hold the probe down.
        self._lose_position_if_any_error(raising=bool(self._settings.lift) and LIFT not in axes)
        # The controller's own mode may be 0, which only returns to where it was switched on.
        mode = self._settings.home_mode
        numbers = [self._numbers[axis] for axis in axes]
        self._start({number: f"MO;{number}OR{mode}" for number in numbers})
        self._homed.update(numbers)

    def start_move(self, targets_mm: dict[int, float]) -> None:
        targets = {self._numbers[axis]: target_mm for axis, target_mm in targets_mm.items()}
        self._start({it: f"PA{mm / self._mm_per_unit[it]:.5f}" for it, mm in targets.items()})

    def moving(self) -> bool:
        self._under_way = [it for it in self._under_way if not self._number(it, "MD?")]
        return bool(self._under_way)

    def position_mm(self) -> list[float]:
        self._lose_position_if_any_error()
        for number in self._numbers:
            # Motors are off after a power cut, which leaves no other trace.
            if number not in self._homed or not self._number(number, "MO?"):
                self._homed.clear()
                raise PositionLost(f"{self._link.address}: axis {number} is off or not homed")
        return [self._mm(number, "TP?") for number in self._numbers]

    def stop(self) -> None:
        self._homed.clear()
        self._under_way = list(self._numbers)
        self._link.write(";".join(f"{number}ST" for number in self._numbers) + "\r")

    def close(self) -> None:
        self._link.close()

    def _start(self, commands: dict[int, str]) -> None:
        self._under_way += commands
        self._link.write(";".join(f"{number}{it}" for number, it in commands.items()) + "\r")
        # A refusal shows only in the error queue.
        self._lose_position_if_any_error()

    def _lose_position_if_any_error(self, raising: bool = True) -> None:
        if errors := self._errors():
            self._homed.clear()
            listed = ", ".join(f"{text} (error {code})" for code, text in errors.items())
            if any(code in errors for code in _EMERGENCY_STOP_OR_INTERLOCK):
                raise Interlocked(f"{self._link.address}: {listed}; release it and start again")
            if raising:
                raise PositionLost(f"{self._link.address}: {listed}")

    def _errors(self) -> dict[int, str]:
        errors: dict[int, str] = {}
        for _ in range(_LONGEST_ERROR_QUEUE):
            self._link.write("TB?\r")
            line = self._link.read_matching("\r\n", _ERROR.fullmatch)
            code, _, text = line.split(",", 2)
            if int(code) == 0:
                break
            errors[int(code)] = text.strip()
        return errors

    def _unit_mm(self, number: int) -> float:
        unit = int(self._number(number, "SN?"))
        if unit not in _MM_PER_UNIT:
            raise BadInput(
                f"{self._link.address}: axis {number} counts in unit {unit}; set it to millimetres"
            )
        return _MM_PER_UNIT[unit]

    def _describe(self, number: int) -> Axis:
        low_mm, high_mm, speed, acceleration = (
            self._mm(number, query) for query in ("SL?", "SR?", "VA?", "AC?")
        )
        if min(speed, acceleration) <= 0:
            raise InstrumentError(f"{self._link.address}: axis {number} has no speed; set it up")
        return Axis((low_mm, high_mm), 0.0, speed, speed / 4, speed / acceleration)

    def _mm(self, number: int, query: str) -> float:
        return self._number(number, query) * self._mm_per_unit[number]

    def _number(self, number: int, query: str) -> float:
        self._link.write(f"{number}{query}\r")
        # Some firmware announces a hard limit unasked. The error queue has it too.
        reply = self._link.read_matching("\r\n", lambda it: not re.fullmatch(r"E\d+", it))
        try:
            return float(reply)
        except ValueError:
            raise InstrumentError(
                f"{self._link.address}: {number}{query} got the reply {reply!r}"
            ) from None
