"""Zaber axes, on one controller or a chain of devices, in the ASCII protocol."""

import itertools
import random
from collections.abc import Sequence
from typing import NamedTuple

from pydantic import PositiveFloat, PositiveInt

from ...models.errors import BadInput
from ..instrument import InstrumentError
from ..links.serial import SerialLink
from .numbered import NumberedAxes
from .role import LIFT, Axis, PositionLost

Number = tuple[PositiveInt, PositiveInt]

_SPEED_UNITS_PER_MICROSTEP = 1.6384
_ACCELERATION_PER_SPEED_UNIT = 10_000
# Besides these, every flag that starts with F is a fault.
_POSITION_IN_DOUBT = {
    "FS": "has stalled",
    "WR": "has not been homed",
    "WL": "met a limit that it did not expect",
    "WM": "was displaced at rest",
    "NI": "was interrupted",
}


class ZaberSettings(NumberedAxes):
    microstep_um: PositiveFloat
    """From the stage's data sheet; the controller does not know it."""
    resolution: PositiveInt = 64
    """The microsteps to a step for which `microstep_um` holds. An axis set otherwise is refused."""
    axes: tuple[Number, Number] = ((1, 1), (1, 2))
    """Device and axis number for x, then for y."""
    lift_axis: Number = (1, 3)
    """Device and axis number of the lift, if there is one."""
    lift_microstep_um: PositiveFloat | None = None
    """Where the lift's differs from `microstep_um`."""
    baud: PositiveInt = 115200
    """As set on the devices."""

    def microstep_mm(self, axis: int) -> float:
        return ((axis == LIFT and self.lift_microstep_um) or self.microstep_um) / 1000


class _Refused(InstrumentError):
    pass


class _Reply(NamedTuple):
    busy: bool
    flag: str
    data: str


class ZaberStage:
    Settings = ZaberSettings

    def __init__(self, settings: ZaberSettings) -> None:
        self._settings, self._numbers = settings, settings.numbers
        # From anywhere, so that a reply owed to an earlier connection is unlikely to fit.
        self._message_ids = itertools.count(random.randrange(100))
        self._under_way = list(range(len(self._numbers)))
        self._link = SerialLink(settings, settings.baud)
        with self._link.closed_on_failure():
            device = (self._numbers[0][0], 0)
            self.identity = "Zaber," + ",".join(
                self._ask(device, f"get {name}").data
                for name in ("deviceid", "system.serial", "version")
            )
            for number in self._numbers:
                self._check_resolution(number)
            self.axes = [self._describe(axis) for axis in range(len(self._numbers))]

    def start_homing(self, axes: Sequence[int]) -> None:
        # A lift that failed to home may still hold the probe down.
        if self._settings.lift and LIFT not in axes:
            self._reading_mm(LIFT)
        for axis in axes:
            self._ask(self._numbers[axis], "warnings clear")
            self._start(axis, "home")

    def start_move(self, targets_mm: dict[int, float]) -> None:
        for axis, target_mm in targets_mm.items():
            self._start(axis, f"move abs {round(target_mm / self._settings.microstep_mm(axis))}")

    def moving(self) -> bool:
        self._under_way = [it for it in self._under_way if self._ask(self._numbers[it], "").busy]
        return bool(self._under_way)

    def position_mm(self) -> list[float]:
        return [self._reading_mm(axis) for axis in range(len(self._numbers))]

    def stop(self) -> None:
        for axis in range(len(self._numbers)):
            self._start(axis, "stop")

    def close(self) -> None:
        self._link.close()

    def _start(self, axis: int, command: str) -> None:
        self._under_way.append(axis)
        self._ask(self._numbers[axis], command)

    def _reading_mm(self, axis: int) -> float:
        number = self._numbers[axis]
        reply = self._ask(number, "get pos")
        # A reply shows only its most urgent flag, and a harmless one can hide another.
        for flag in self._ask(number, "warnings").data.split()[1:] if reply.flag != "--" else ():
            if flag.startswith("F") or flag in _POSITION_IN_DOUBT:
                what = _POSITION_IN_DOUBT.get(flag, "has a fault")
                raise PositionLost(f"{self._name(number)} {what} (flag {flag})")
        return self._to_mm(axis, reply.data)

    def _check_resolution(self, number: Number) -> None:
        """Another resolution would scale every move, and the readings would still agree."""
        try:
            resolution = self._ask(number, "get resolution").data
        except _Refused:
            return  # not a stepper
        if resolution != str(self._settings.resolution):
            raise BadInput(
                f"{self._name(number)} has {resolution} microsteps to a step, not "
                f"{self._settings.resolution}; set `resolution`, and `microstep_um` to match"
            )

    def _describe(self, axis: int) -> Axis:
        low_mm, high_mm, speed, acceleration = (
            self._to_mm(axis, self._ask(self._numbers[axis], f"get {name}").data)
            for name in ("limit.min", "limit.max", "maxspeed", "accel")
        )
        ramp_s = acceleration and speed / acceleration / _ACCELERATION_PER_SPEED_UNIT
        speed /= _SPEED_UNITS_PER_MICROSTEP
        return Axis((low_mm, high_mm), 0.0, speed, speed / 4, ramp_s)

    def _to_mm(self, axis: int, data: str) -> float:
        if not data.removeprefix("-").isdecimal():
            raise InstrumentError(f"{self._name(self._numbers[axis])} gave {data!r} for a number")
        return int(data) * self._settings.microstep_mm(axis)

    def _ask(self, number: Number, command: str) -> _Reply:
        message_id = f"{next(self._message_ids) % 100:02d}"
        self._link.write(f"/{number[0]} {number[1]} {message_id} {command}".rstrip() + "\n")
        heading = f"@{number[0]:02d} {number[1]} {message_id} "
        # Alerts, information and late replies to earlier commands can come first.
        line = self._link.read_matching("\r\n", lambda it: it.startswith(heading))
        text, _, checksum = line.partition(":")
        fields = text.removeprefix(heading).split(maxsplit=3)
        if len(fields) != 4 or checksum not in ("", f"{-sum(map(ord, text[1:])) % 256:02X}"):
            raise InstrumentError(f"{self._name(number)} sent the garbled reply {line!r}")
        accepted, state, flag, data = fields
        if accepted != "OK":
            raise _Refused(f"{self._name(number)} refused {command!r}: {data}")
        return _Reply(state == "BUSY", flag, data)

    def _name(self, number: Number) -> str:
        return f"{self._link.address}: Zaber device {number[0]} axis {number[1]}"
