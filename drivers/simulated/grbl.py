"""A gantry under GRBL 1.1, with homing and limit switches."""

import math
import re
from typing import Any

from .bench import Bench
from .device import SIMULATED
from .motion import ACCELERATION_MM_PER_S2, SPEED_MM_PER_S, Gantry, StageDevice, working_points_mm

_BANNER = "\r\nGrbl 1.1h ['$' for help]\r\n"
_LOCKED = "[MSG:'$H'|'$X' to unlock]\r\n"
_IMMEDIATE = re.compile(rb"[?!~\x18]")
_WORD = re.compile(r"([A-Z])(-?\d*\.?\d+)")
_WORK_OFFSET_MM = (-120.0, -80.0, -5.0)
_BOOT_S, _PLANNING_S = 1.5, 0.02
_REPORTS_PER_OFFSET = 10


class SimulatedGrbl(StageDevice):
    """Where readings are positive, it is the build that zeroes at home; else the stock one."""

    sees_connections = True
    faults = (*StageDevice.faults, "grbl_idle_before_move", "grbl_reset_on_open", "grbl_feed_hold")
    quirks = ("grbl_work_positions", "grbl_inches")

    def __init__(self, gantry: Gantry) -> None:
        super().__init__(gantry)
        self._motors = gantry.motors
        self._zeroes_at_home = any(motor.travel_mm[1] > 0 for motor in self._motors)
        self._pull_off_mm = 0.0 if self._zeroes_at_home else 1.0
        self._errors_mm = [0.0, 0.0, 0.0]
        self._starts_s = 0.0
        self._reports = 0
        self._state = "Alarm"
        self._deaf = False
        self._unfinished = ""
        self._boot()

    def connected(self) -> None:
        super().connected()
        self.cancel_deferred()
        if self.strikes("grbl_reset_on_open"):
            self._boot()
            self._state = "Booting"
            self.send_at(self.bench.clock.now_s() + _BOOT_S, self._finish_booting)

    def receive(self, pending: bytearray) -> bytes:
        """Immediate commands have no line end, and CR ends a line as LF does."""
        pending[:] = _IMMEDIATE.sub(b"\0\\g<0>\n", pending.replace(b"\r", b"\n"))
        return super().receive(pending)

    def answer(self, message: str) -> bytes:
        if self._state == "Booting":
            return b""
        if self.strikes("stage_power_cut"):
            self._boot()
            return (_BANNER + _LOCKED).encode()
        line, immediate, character = message.partition("\0")
        if character == "\x18":
            return self._soft_reset().encode()
        if self._deaf or self._state == "Home":
            return b""
        line, self._unfinished = self._unfinished + line, ""
        if immediate:
            self._unfinished = line
            return self._act_at_once(character).encode()
        return self._perform(re.sub(r"\s|\(.*?\)", "", line).upper()).encode()

    def _boot(self) -> None:
        """It forgets where it is, though the gantry stays there."""
        self.gantry.stop()
        self.cancel_deferred()
        for axis, motor in enumerate(self._motors):
            self._errors_mm[axis] = -motor.position_mm()
        self._state, self._deaf, self._reports = "Alarm", False, 0

    def _finish_booting(self) -> bytes:
        self._state = "Alarm"
        return (_BANNER + _LOCKED).encode()

    def _soft_reset(self) -> str:
        cut_short = "ALARM:3\r\nok\r\n" if self._moving() and not self._deaf else ""
        self.gantry.stop()
        self.cancel_deferred()
        locked = cut_short or self._state in ("Alarm", "Home")
        self._state, self._deaf, self._reports = "Alarm" if locked else "Idle", False, 0
        return cut_short + _BANNER + (_LOCKED if locked else "")

    def _act_at_once(self, character: str) -> str:
        if character == "?":
            return self._report()
        if self._state != "Alarm":
            self._state = "Hold:0" if character == "!" else "Idle"
            self.gantry.stop()
        return ""

    def _report(self) -> str:
        started = self.bench.clock.now_s() >= self._starts_s
        state = "Run" if self._state == "Idle" and self._moving() and started else self._state
        true_mm = [*(motor.position_mm() for motor in self._motors), 0.0]
        at_mm = [true_mm[axis] + self._errors_mm[axis] for axis in range(3)]
        if "grbl_work_positions" in self.bench.quirks:
            fields = self._triple("WPos", [at_mm[it] - _WORK_OFFSET_MM[it] for it in range(3)])
        else:
            fields = self._triple("MPos", at_mm)
        self._reports += 1
        offset = self._triple("WCO", list(_WORK_OFFSET_MM))
        self.bench.skip_to(self._arrival_s() if started else self._starts_s)
        due = self._reports % _REPORTS_PER_OFFSET == 3
        return f"<{state}{fields}|FS:0,0{offset if due else ''}>\r\n"

    def _triple(self, name: str, values_mm: list[float]) -> str:
        inches = "grbl_inches" in self.bench.quirks
        return f"|{name}:" + ",".join(
            f"{it / 25.4:.4f}" if inches else f"{it:.3f}" for it in values_mm
        )

    def _perform(self, line: str) -> str:
        match line:
            case "":
                return "ok\r\n"
            case "$I":
                options = "VZ" if self._zeroes_at_home else "V"
                return f"[VER:1.1h.20190830:{SIMULATED}]\r\n[OPT:{options},15,128]\r\nok\r\n"
            case "$$":
                return "".join(f"${key}={it:g}\r\n" for key, it in self._settings()) + "ok\r\n"
            case "$X":
                self._state = "Idle"
                return "[MSG:Caution: Unlocked]\r\nok\r\n"
            case "$H":
                return self._home()
        if line.startswith("$"):
            return "error:3\r\n"
        return "error:9\r\n" if self._state == "Alarm" else self._run_block(line)

    def _settings(self) -> list[tuple[int, float]]:
        quirks = self.bench.quirks
        travels_mm = [*(motor.travel_mm for motor in self._motors), (-100.0, 0.0)][:3]
        inverted = sum(1 << axis for axis, it in enumerate(travels_mm) if it[1] > 0)
        listed = {0: 10.0, 10: "grbl_work_positions" not in quirks, 13: "grbl_inches" in quirks}
        listed |= {20: 1, 21: 1, 22: 1, 23: inverted, 24: 100, 25: 60 * SPEED_MM_PER_S, 27: 1}
        for axis, (low_mm, high_mm) in enumerate(travels_mm):
            listed[110 + axis], listed[120 + axis] = 60 * SPEED_MM_PER_S, ACCELERATION_MM_PER_S2
            listed[130 + axis] = high_mm - low_mm
        return sorted(listed.items())

    def _home(self) -> str:
        if self.strikes("stage_homing_fails"):
            self._state = "Alarm"
            return f"ALARM:9\r\nok\r\n{_BANNER}{_LOCKED}"
        for motor in self._motors[2:]:
            motor.go_to(-self._pull_off_mm)
        lifting_s = max(self._arrival_s() - self.bench.clock.now_s(), 0)
        for motor in self._motors[:2]:
            motor.go_to(-self._pull_off_mm, lifting_s)
        self._state = "Home"
        self.send_at(self._arrival_s(), self._finish_homing)
        return ""

    def _finish_homing(self) -> bytes:
        self._state, self._errors_mm = "Idle", [0.0, 0.0, 0.0]
        return b"ok\r\n"

    def _run_block(self, line: str) -> str:
        if _WORD.sub("", line):
            return "error:1\r\n"
        words = [(letter, float(value)) for letter, value in _WORD.findall(line)]
        codes = {value for letter, value in words if letter == "G"}
        if codes - {0, 1, 4, 21, 53, 90} or any(letter not in "GXYZFP" for letter, _ in words):
            return "error:20\r\n"
        if 4 in codes:
            if self._state == "Idle" and math.isfinite(self._arrival_s()):
                self.send_at(self._arrival_s(), lambda: b"ok\r\n")
            return ""
        targets_mm = {
            axis: value + (0 if 53 in codes else _WORK_OFFSET_MM[axis])
            for letter, value in words
            if 0 <= (axis := "XYZ".find(letter)) < len(self._motors)
        }
        return self._move(targets_mm)

    def _move(self, targets_mm: dict[int, float]) -> str:
        for axis, target_mm in targets_mm.items():
            low_mm, high_mm = self._motors[axis].travel_mm
            if not low_mm <= target_mm <= high_mm:
                return self._halt(2)
        if self.strikes("grbl_feed_hold"):
            self._state = "Hold:0"
            return "ok\r\n"
        planning_s = _PLANNING_S * self.strikes("grbl_idle_before_move")
        self._starts_s = self.bench.clock.now_s() + planning_s
        for axis, target_mm in targets_mm.items():
            if not self.drive(self._motors[axis], target_mm - self._errors_mm[axis], planning_s):
                # It has no encoder, so this stands for a stall that is wired to a limit input.
                return "ok\r\n" + self._halt(1)
        return "ok\r\n"

    def _halt(self, alarm: int) -> str:
        self._state, self._deaf = "Alarm", True
        return f"ALARM:{alarm}\r\n[MSG:Reset to continue]\r\n"

    def _arrival_s(self) -> float:
        return max(motor.arrival_s for motor in self._motors)

    def _moving(self) -> bool:
        return self.gantry.moving(self.bench.clock.now_s())


def simulate(bench: Bench, name: str, settings: Any) -> SimulatedGrbl:
    signs = [1 if it > 0 else -1 for it in working_points_mm(settings)]
    return SimulatedGrbl(Gantry(bench, name, settings, signs))
