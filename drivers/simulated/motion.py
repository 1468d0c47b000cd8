"""Where a simulated stage really is, whatever its controller believes."""

import math

from ...models.schema import Point
from .bench import Bench


class Motor:
    def __init__(self, bench: Bench, travel_mm: float, speed_mm_per_s: float) -> None:
        self._bench = bench
        self.travel_mm = travel_mm
        self.speed_mm_per_s = speed_mm_per_s
        self._from_mm = self._to_mm = float(bench.rng.uniform(0, travel_mm))
        self._start_s = self.arrival_s = -1.0

    def position_mm(self, time_s: float) -> float:
        if time_s >= self.arrival_s:
            return self._to_mm
        done = max(time_s - self._start_s, 0) / (self.arrival_s - self._start_s)
        return self._from_mm + (self._to_mm - self._from_mm) * done

    def go_to(self, target_mm: float) -> None:
        now_s = self._bench.clock.now_s()
        self._from_mm, self._to_mm = self.position_mm(now_s), target_mm
        self._start_s = now_s
        self.arrival_s = now_s + math.fabs(target_mm - self._from_mm) / self.speed_mm_per_s
        self._bench.audit_beam()

    def stop(self) -> None:
        now_s = self._bench.clock.now_s()
        self._to_mm, self.arrival_s = self.position_mm(now_s), now_s

    def moving(self, time_s: float) -> bool:
        return time_s < self.arrival_s


class Gantry:
    """Two motors, mounted so that they read `origin_mm` above the specimen's origin."""

    def __init__(
        self,
        bench: Bench,
        carries: str,
        origin_mm: Point,
        direction: tuple[int, int] = (1, 1),
        travel_mm: float = 500.0,
        speed_mm_per_s: float = 100.0,
    ) -> None:
        self.motors = [Motor(bench, travel_mm, speed_mm_per_s) for _ in "xy"]
        self._mounting = list(zip(self.motors, origin_mm, direction, strict=True))
        bench.carriers[carries] = self

    def position_mm(self, time_s: float) -> Point:
        x_mm, y_mm = (
            sign * (motor.position_mm(time_s) - origin) for motor, origin, sign in self._mounting
        )
        return x_mm, y_mm

    def moving(self, time_s: float) -> bool:
        return any(motor.moving(time_s) for motor in self.motors)
