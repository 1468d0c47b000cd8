"""Where a simulated stage really is, whatever its controller believes."""

import math
from typing import Any, ClassVar

from ...models.schema import Interval, Point
from .bench import Bench
from .device import Device

SPEED_MM_PER_S = 100.0
ACCELERATION_MM_PER_S2 = 2000.0

_TRAVEL_MM, _LIFT_TRAVEL_MM = 500.0, 100.0
_TOUCHING_WITHIN_MM = 0.1
_POOR_COUPLING = 0.1
_PUSH_MM = 3.0


class Motor:
    def __init__(self, gantry: "Gantry", travel_mm: Interval, at_mm: float) -> None:
        self._gantry = gantry
        self.travel_mm = travel_mm
        self.speed_mm_per_s = SPEED_MM_PER_S
        self._from_mm = self.target_mm = at_mm
        self._start_s = self.arrival_s = -1.0

    def position_mm(self, time_s: float | None = None) -> float:
        time_s = self._now_s() if time_s is None else time_s
        if time_s >= self.arrival_s:
            return self.target_mm
        done = max(time_s - self._start_s, 0) / (self.arrival_s - self._start_s)
        return self._from_mm + (self.target_mm - self._from_mm) * done

    def go_to(self, target_mm: float, after_s: float = 0) -> None:
        self._from_mm, self.target_mm = self.position_mm(), target_mm
        self._start_s = self._now_s() + after_s
        cruising_s = abs(target_mm - self._from_mm) / self.speed_mm_per_s
        ramp_s = self.speed_mm_per_s / ACCELERATION_MM_PER_S2
        # A short move never reaches full speed.
        moving_s = cruising_s + ramp_s if cruising_s > ramp_s else 2 * (cruising_s * ramp_s) ** 0.5
        self.arrival_s = self._start_s + moving_s
        if target_mm != self._from_mm:
            self._gantry.started(self, self._start_s)

    def go_part_way(self, target_mm: float) -> None:
        self.go_to((self.position_mm() + target_mm) / 2)

    def jam(self) -> None:
        """It strains for ever."""
        self.stop()
        self._from_mm, self.arrival_s = self.target_mm, math.inf

    def push(self) -> float:
        """Returns how far."""
        self.target_mm += _PUSH_MM
        return _PUSH_MM

    def stop(self) -> None:
        self.target_mm = self.position_mm()
        self.arrival_s = min(self.arrival_s, self._now_s())

    def moving(self, time_s: float | None = None) -> bool:
        return (self._now_s() if time_s is None else time_s) < self.arrival_s

    def _now_s(self) -> float:
        return self._gantry.bench.clock.now_s()


class Gantry:
    """Motors for x, y and any lift, mounted as the stage's settings say. A probe starts lowered.

    Each runs from zero in the direction of `signs`, or to both sides of it for a sign of 0.
    """

    def __init__(self, bench: Bench, carries: str, settings: Any, signs: list[int]) -> None:
        self.bench, self._carries, self._settings = bench, carries, settings
        self.drags = 0
        """How often the probe has moved sideways while it touched the specimen."""
        self.seatings = 0
        self._coupling = 1.0
        self.motors = []
        for sign in signs[:2]:
            travel_mm = _span_mm(sign, _TRAVEL_MM)
            self.motors.append(Motor(self, travel_mm, float(bench.rng.uniform(*travel_mm))))
        if settings.lift:
            travel_mm = _span_mm(signs[2], _LIFT_TRAVEL_MM)
            self.motors.append(Motor(self, travel_mm, settings.lift.lowered_mm))
            others = bench.coupling
            bench.coupling = lambda it: others(it) * self._coupling * self.touching(it)
        bench.carriers[carries] = self

    def position_mm(self, time_s: float) -> Point:
        settings = self._settings
        mounting = zip(self.motors[:2], settings.origin_mm, settings.direction, strict=True)
        x_mm, y_mm = (sign * (it.position_mm(time_s) - origin) for it, origin, sign in mounting)
        return (y_mm, x_mm) if settings.swap_axes else (x_mm, y_mm)

    def moving(self, time_s: float) -> bool:
        return any(motor.moving(time_s) for motor in self.motors)

    def touching(self, time_s: float) -> bool:
        return bool(self._settings.lift) and self._touches_at(self.motors[2].position_mm(time_s))

    def stop(self) -> None:
        for motor in self.motors:
            motor.stop()

    def started(self, motor: Motor, time_s: float) -> None:
        self.bench.audit_beam()
        if motor in self.motors[:2]:
            self.drags += self.touching(time_s)
        elif self._touches_at(motor.target_mm):
            self.seatings += 1
            self.drags += any(it.moving(time_s) for it in self.motors[:2])
            poor = self.bench.faults.strikes("poor_coupling", self._carries)
            self._coupling = _POOR_COUPLING if poor else 1.0

    def _touches_at(self, lift_mm: float) -> bool:
        lift = self._settings.lift
        downwards = math.copysign(1, lift.lowered_mm - lift.raised_mm)
        return bool(downwards * (lift.lowered_mm - lift_mm) < _TOUCHING_WITHIN_MM)


class StageDevice(Device):
    link = "serial"
    faults: ClassVar[tuple[str, ...]] = (
        "stage_stall",
        "stage_jammed",
        "stage_homing_fails",
        "stage_power_cut",
        "poor_coupling",
    )

    def __init__(self, gantry: Gantry) -> None:
        super().__init__(gantry.bench)
        self.gantry = gantry

    def drive(self, motor: Motor, target_mm: float, after_s: float = 0) -> bool:
        """False if the motor stalls on the way. Each axis's move is one chance."""
        if self.strikes("stage_stall"):
            motor.go_part_way(target_mm)
            return False
        if self.strikes("stage_jammed"):
            motor.jam()
        else:
            motor.go_to(target_mm, after_s)
        return True


def working_points_mm(settings: Any) -> list[float]:
    """A reading that each axis has to reach, which tells how the real one must be built."""
    return [*settings.origin_mm, *([settings.lift.lowered_mm] if settings.lift else [])]


def _span_mm(sign: int, length_mm: float) -> Interval:
    return (sign - 1) * length_mm / 2, (sign + 1) * length_mm / 2
