"""A CNC gantry under GRBL 1.1, in machine coordinates. Z is the lift."""

import re
from collections.abc import Sequence

from pydantic import PositiveInt

from ...models.errors import BadInput
from ..instrument import InstrumentError
from ..interlock import Interlocked
from ..links.serial import SerialLink
from .role import LIFT, Axis, PositionLost, StageSettings

_RESET = "\x18"
_BOOT_S = 2.5
_LISTEN_S = 0.05
_LINES_IN_A_REPLY = 200
# Of the status reports, at least one in this many has the work offset.
_REPORTS_PER_OFFSET = 31
_SETTING = re.compile(r"\$(\d+)=(-?\d+\.?\d*)")
_TRIPLE = re.compile(r"\|(MPos|WPos|WCO):(-?[\d.]+),(-?[\d.]+),(-?[\d.]+)")
_ALARMS = {1: "hit a hard limit", 2: "was sent past a soft limit", 3: "was reset while moving"}


class GrblSettings(StageSettings):
    baud: PositiveInt = 115200
    """As compiled into the firmware."""


class GrblStage:
    """Opening the port may reset the board and zero its position, so each connection homes it.

    It counts steps and has no encoder: lost steps and a push cannot be seen.
    """

    Settings = GrblSettings

    def __init__(self, settings: GrblSettings) -> None:
        self._settings = settings
        self._lost_because: str | None = "has not been homed"
        self._under_way = False
        self._offset: list[float] | None = None
        self._link = SerialLink(settings, settings.baud)
        with self._link.closed_on_failure():
            build, values = self._reset()
            self.identity = f"Grbl,{build['VER'].rstrip(':')}"
            self._mm_per_unit = 25.4 if values.get(13) else 1.0
            if not values.get(22):
                raise BadInput(
                    f"{settings.address}: homing is off, so the position can never be known; "
                    "fit limit switches and set $22=1"
                )
            zeroes_at_home = "Z" in build.get("OPT", "").partition(",")[0]
            try:
                count = 3 if settings.lift else 2
                self.axes = [_describe(axis, values, zeroes_at_home) for axis in range(count)]
            except (KeyError, ZeroDivisionError):
                raise InstrumentError(f"{settings.address}: $$ is not as in GRBL 1.1") from None

    def start_homing(self, axes: Sequence[int]) -> None:
        # The one homing cycle raises Z before it moves X and Y.
        if LIFT in axes or not self._settings.lift:
            self._reset()
            self._link.write("$H\n")
            self._lost_because, self._under_way = None, True

    def start_move(self, targets_mm: dict[int, float]) -> None:
        words = " ".join(f"{'XYZ'[axis]}{mm:.3f}" for axis, mm in targets_mm.items())
        self._link.write(f"G21 G90 G53 G0 {words}\n")
        self._read_reply("ok")
        # That only queued the move, and the status can still say Idle. A dwell on a line of its
        # own is answered once the motion has ended.
        self._link.write("G4 P0.01\n")
        self._under_way = True

    def moving(self) -> bool:
        if self._under_way and self._link.has_input(_LISTEN_S):
            self._under_way = self._read_line() != "ok" and not self._lost_because
        return self._under_way

    def position_mm(self) -> list[float]:
        for _ in range(_REPORTS_PER_OFFSET):
            report = self._status()
            found = {name: list(map(float, it)) for name, *it in _TRIPLE.findall(report)}
            self._offset = found.get("WCO", self._offset)
            if "WPos" in found and self._offset:
                found["MPos"] = [a + b for a, b in zip(found["WPos"], self._offset, strict=True)]
            if "MPos" in found:
                return [self._mm_per_unit * it for it in found["MPos"][: len(self.axes)]]
        raise InstrumentError(f"{self._link.address}: the status has no position: {report}")

    def stop(self) -> None:
        try:
            # Someone may have held the machine, which a reset would undo unseen.
            if self._under_way and not self._lost_because:
                self._link.write("?")
                if self._link.has_input(4 * _LISTEN_S):
                    self._read_line()
        finally:
            self._link.write(_RESET)
            self._lost_because, self._under_way = "was stopped", False

    def close(self) -> None:
        self._link.close()

    def _reset(self) -> tuple[dict[str, str], dict[int, float]]:
        """The one way out of every alarm. Returns the build information and the settings."""
        self._link.write(_RESET)
        self._link.read_matching("\r\n", _is_banner, longer_s=_BOOT_S)
        self._link.write("$I\n")
        build: dict[str, str] = {}
        for _ in range(_LINES_IN_A_REPLY):
            line = self._link.read_until("\r\n")
            if _is_banner(line):  # the first was from booting, and this reset dropped the query
                self._link.write("$I\n")
            elif found := re.fullmatch(r"\[(VER|OPT):(.*)\]", line):
                build[found[1]] = found[2]
            elif line == "ok" and "VER" in build:
                break
        else:
            raise InstrumentError(f"{self._link.address}: the replies are not those of GRBL 1.1")
        self._link.write("$$\n")
        lines = [self._link.read_matching("\r\n", _SETTING.match)]
        while lines[-1] != "ok" and len(lines) < _LINES_IN_A_REPLY:
            lines.append(self._link.read_until("\r\n"))
        self._offset = None
        return build, {int(it[1]): float(it[2]) for it in map(_SETTING.match, lines) if it}

    def _status(self) -> str:
        self._raise_if_lost()
        self._link.write("?")
        return self._read_reply("<")

    def _read_reply(self, start: str) -> str:
        for _ in range(_LINES_IN_A_REPLY):
            line = self._read_line()
            self._raise_if_lost()
            if line.startswith(start):
                return line
        raise InstrumentError(f"{self._link.address}: GRBL talks, but does not answer")

    def _read_line(self) -> str:
        """A failed homing or an interrupted dwell still ends in `ok`; only these lines tell."""
        line = self._link.read_until("\r\n")
        if found := re.fullmatch(r"ALARM:(\d+)", line):
            self._lost_because = f"{_ALARMS.get(int(found[1]), 'failed to home')} ({line})"
        elif _is_banner(line):
            self._lost_because = "was reset"
        elif line.startswith(("<Alarm", "error:")):
            self._lost_because = f"is locked, or refused a command ({line})"
        elif line.startswith(("<Hold", "<Door")):
            raise Interlocked(f"{self._link.address}: the machine is held; release it, start again")
        return line

    def _raise_if_lost(self) -> None:
        if self._lost_because:
            raise PositionLost(f"{self._link.address}: GRBL {self._lost_because}")


def _is_banner(line: str) -> bool:
    return re.search(r"Grbl\w* \d", line) is not None


def _describe(axis: int, values: dict[int, float], zeroes_at_home: bool) -> Axis:
    length_mm, pull_off_mm = values[130 + axis], 0 if zeroes_at_home else values[27]
    if not int(values[23]) >> axis & 1:
        home_mm = -pull_off_mm
        travel_mm = (-length_mm, home_mm)
    else:
        home_mm = 0 if zeroes_at_home else pull_off_mm - length_mm
        travel_mm = (home_mm, length_mm if zeroes_at_home else 0)
    speed = values[110 + axis] / 60
    # The last ten millimetres or so of homing are at the slow feed.
    homing_speed = length_mm / (length_mm / min(speed, values[25] / 60) + 600 / values[24])
    return Axis(travel_mm, home_mm, speed, homing_speed, speed / values[120 + axis])
