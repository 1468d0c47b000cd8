"""Two Zaber axes, in the ASCII protocol."""

import itertools
from typing import NamedTuple

from pydantic import PositiveFloat, PositiveInt

from ...models.schema import Point
from ..instrument import InstrumentError, wait_until
from ..links.serial import SerialLink
from .role import StageSettings

Axis = tuple[PositiveInt, PositiveInt]

_SPEED_UNITS_PER_MICROSTEP = 1.6384
_NOT_HOMED = "WR"
# Besides these, every flag that starts with F is a fault.
_POSITION_IN_DOUBT = {"WL", "WM"}


class ZaberSettings(StageSettings):
    microstep_um: PositiveFloat
    """From the stage's data sheet; the controller does not know it."""
    axes: tuple[Axis, Axis] = ((1, 1), (1, 2))
    """Device and axis number for x, then for y."""
    baud: PositiveInt = 115200


class _Reply(NamedTuple):
    busy: bool
    flag: str
    data: str


class ZaberStage:
    Settings = ZaberSettings

    def __init__(self, settings: ZaberSettings) -> None:
        self._settings = settings
        self._microstep_mm = settings.microstep_um / 1000
        self._message_ids = itertools.cycle(range(100))
        self._targets: dict[Axis, int] = {}
        self._link = SerialLink(settings, settings.baud)
        try:
            device = (settings.axes[0][0], 0)
            model, serial, version = (
                self._ask(device, f"get {name}").data
                for name in ("deviceid", "system.serial", "version")
            )
            self.identity = f"Zaber,{model},{serial},{version}"
            x_mm, y_mm = (
                (self._get_mm(axis, "limit.min"), self._get_mm(axis, "limit.max"))
                for axis in settings.axes
            )
            self.travel_mm = (x_mm, y_mm)
            slowest = min(self._get_mm(axis, "maxspeed") for axis in settings.axes)
        except InstrumentError:
            self.close()
            raise
        crossing_s = max(high - low for low, high in self.travel_mm) / slowest
        self._move_timeout_s = 2 * crossing_s * _SPEED_UNITS_PER_MICROSTEP + settings.timeout_s
        self._homed = False

    def start_move(self, axes_mm: Point) -> None:
        if not self._homed:
            self._home()
        for axis, position_mm in zip(self._settings.axes, axes_mm, strict=True):
            self._targets[axis] = round(position_mm / self._microstep_mm)
            self._ask(axis, f"move abs {self._targets[axis]}")

    def finish_move(self) -> None:
        for axis, target in self._targets.items():
            reply = self._wait(axis)
            # A stall ends in IDLE too.
            if _is_fault(reply.flag) or reply.data != str(target):
                self._homed = False
                raise InstrumentError(
                    f"{self._name(axis)} stopped at microstep {reply.data} of {target} with flag "
                    f"{reply.flag}; check that nothing is in its way"
                )

    def stop(self) -> None:
        for axis in self._settings.axes:
            self._ask(axis, "stop")

    def close(self) -> None:
        self._link.close()

    def _home(self) -> None:
        lost = [
            axis
            for axis in self._settings.axes
            if any(map(_is_fault, self._ask(axis, "warnings clear").data.split()))
        ]
        for axis in lost:
            self._ask(axis, "home")
        for axis in lost:
            if _is_fault(flag := self._wait(axis).flag):
                raise InstrumentError(f"{self._name(axis)} failed to home, with flag {flag}")
        self._homed = True

    def _wait(self, axis: Axis) -> _Reply:
        replies: list[_Reply] = []

        def at_rest() -> bool:
            replies[:] = [self._ask(axis, "get pos")]
            return not replies[0].busy

        wait_until(at_rest, self._move_timeout_s, f"{self._name(axis)} is still moving")
        return replies[0]

    def _get_mm(self, axis: Axis, setting: str) -> float:
        data = self._ask(axis, f"get {setting}").data
        if not data.removeprefix("-").isdecimal():
            raise InstrumentError(f"{self._name(axis)} gave {data!r} for {setting}")
        return int(data) * self._microstep_mm

    def _ask(self, axis: Axis, command: str) -> _Reply:
        message_id = f"{next(self._message_ids):02d}"
        self._link.write(f"/{axis[0]} {axis[1]} {message_id} {command}\n")
        heading = f"@{axis[0]:02d} {axis[1]} {message_id} "
        # Alerts, information and late replies to earlier commands can come first.
        for _ in range(100):
            line = self._link.read_until("\r\n")
            fields = line.removeprefix(heading).partition(":")[0].split(maxsplit=3)
            if line.startswith(heading) and len(fields) == 4:
                accepted, state, flag, data = fields
                if accepted != "OK":
                    raise InstrumentError(f"{self._name(axis)} refused {command!r}: {data}")
                return _Reply(state == "BUSY", flag, data)
        raise InstrumentError(f"{self._name(axis)} talks, but does not answer {command!r}")

    def _name(self, axis: Axis) -> str:
        return f"{self._link.address}: Zaber device {axis[0]} axis {axis[1]}"


def _is_fault(flag: str) -> bool:
    return flag.startswith("F") or flag == _NOT_HOMED or flag in _POSITION_IN_DOUBT
