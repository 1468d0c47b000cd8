"""What is the same for every controller: limits, homing, lifting, deadlines and position checks."""

import math
import time
from collections.abc import Callable, Sequence

from ...models.errors import BadInput
from ...models.schema import Point
from ..instrument import InstrumentError, wait_until
from ..interlock import Interlocked
from .role import LIFT, PositionLost, Stage, StageSettings, X, Y

_AXIS_NAMES = ("x", "y", "lift")
# Controllers slow down near a switch and creep into position.
_TIME_MARGIN = 2.0


class Positioner:
    """Takes specimen coordinates. `before_waiting` is told the longest that each wait can take."""

    def __init__(
        self,
        name: str,
        stage: Stage,
        settings: StageSettings,
        before_waiting: Callable[[float], None] = lambda _: None,
    ) -> None:
        self.name, self.stage, self.settings = name, stage, settings
        self._before_waiting = before_waiting
        self._sent_to_mm: dict[int, float] = {}
        self._readings_mm: Sequence[float] = ()
        self._move_s = 0.0
        self.at_rest_s = 0.0
        """On the monotonic clock: when the last move ended, or this one is expected to."""
        self._in_doubt = False
        self._check_lift()

    def check_reach(self, specimen_mm: Point) -> None:
        """Raises ValueError for a position beyond the controller's or the user's limits."""
        for axis, at_mm in enumerate(self.settings.axes_mm(specimen_mm)):
            low_mm, high_mm = self.stage.axes[axis].travel_mm
            if own_mm := self.settings.travel_mm:
                low_mm, high_mm = max(low_mm, own_mm[axis][0]), min(high_mm, own_mm[axis][1])
            if not low_mm <= at_mm <= high_mm:
                raise ValueError(
                    f"the {self.name} stage's {_AXIS_NAMES[axis]} axis would go to {at_mm:g} mm, "
                    f"outside its travel of {low_mm:g} to {high_mm:g} mm; change the position or "
                    f"instruments.stages.{self.name}.origin_mm"
                )

    def home(self) -> None:
        self._in_doubt, self._sent_to_mm = True, {}
        for axes in [(LIFT,), (X, Y)] if self.settings.lift else [(X, Y)]:
            self.stage.start_homing(axes)
            self._wait(self._homing_s(), "homing")
        self.verify()
        self._in_doubt = False

    def get_clear(self) -> None:
        """Leaves the stage free to move: sure of its position, and with the probe up."""
        if not self._knows_its_position():
            self.home()
        if self.settings.lift:
            self._start({LIFT: self.settings.lift.raised_mm})
            self.finish_move()

    def start_move(self, specimen_mm: Point) -> None:
        self.check_reach(specimen_mm)
        self.get_clear()
        self.start_from_rest(specimen_mm)

    def start_from_rest(self, specimen_mm: Point) -> None:
        """For a stage that is clear of the specimen, and whose position was verified just now."""
        self._start(dict(enumerate(self.settings.axes_mm(specimen_mm))))

    def finish_move(self) -> None:
        self._wait(self._move_s, "moving")
        self.verify()

    def lower(self) -> None:
        if self.settings.lift:
            self._start({LIFT: self.settings.lift.lowered_mm})
            self.finish_move()

    def abandon_move(self) -> None:
        """Stops the stage if its link allows. It is homed before it is believed again."""
        self._in_doubt = True
        try:
            self.stage.stop()
        except Interlocked:
            raise
        except InstrumentError:
            pass

    def verify(self) -> None:
        """Raises PositionLost unless the stage is where it was last sent."""
        self._readings_mm = readings_mm = self.stage.position_mm()
        for axis, target_mm in self._sent_to_mm.items():
            if not abs(readings_mm[axis] - target_mm) <= self.settings.tolerance_mm:
                self._in_doubt = True
                raise PositionLost(
                    f"the {self.name} stage's {_AXIS_NAMES[axis]} axis reads "
                    f"{readings_mm[axis]:.3f} mm instead of {target_mm:.3f}; check that nothing "
                    "is in its way or pushing it"
                )

    def _knows_its_position(self) -> bool:
        # A move can outlast the process that started it.
        if self.stage.moving():
            self.stage.stop()
            self._wait(sum(axis.ramp_s for axis in self.stage.axes), "stopping")
        try:
            self.verify()
        except PositionLost:
            return False
        return not self._in_doubt

    def _start(self, targets_mm: dict[int, float]) -> None:
        readings_mm, axes = self._readings_mm, self.stage.axes
        self._move_s = max(
            abs(target_mm - readings_mm[axis]) / axes[axis].speed_mm_per_s + axes[axis].ramp_s
            for axis, target_mm in targets_mm.items()
        )
        self._sent_to_mm |= targets_mm
        self.stage.start_move(targets_mm)
        self.at_rest_s = time.monotonic() + self._move_s

    def _homing_s(self) -> float:
        """Of all the axes in turn, since some controllers home them in one go."""
        return sum(
            (axis.travel_mm[1] - axis.travel_mm[0]) / axis.homing_speed_mm_per_s + 4 * axis.ramp_s
            for axis in self.stage.axes
            if not self.settings.by_hand
        )

    def _wait(self, expected_s: float, doing: str) -> None:
        timeout_s = _TIME_MARGIN * expected_s + self.settings.timeout_s
        self._before_waiting(timeout_s)
        complaint = f"the {self.name} stage is still {doing}; check that nothing is in its way"
        wait_until(lambda: not self.stage.moving(), timeout_s, complaint)
        self.at_rest_s = time.monotonic()

    def _check_lift(self) -> None:
        if not (lift := self.settings.lift):
            return
        (low_mm, high_mm), home_mm = self.stage.axes[LIFT][:2]
        place = f"instruments.stages.{self.name}.lift"
        if not all(low_mm <= it <= high_mm for it in (lift.raised_mm, lift.lowered_mm)):
            raise BadInput(f"{place}: keep it within the travel of {low_mm:g} to {high_mm:g} mm")
        past_raised_mm = math.copysign(1, lift.raised_mm - lift.lowered_mm) * (
            home_mm - lift.raised_mm
        )
        if past_raised_mm < -self.settings.tolerance_mm:
            raise BadInput(
                f"{place}: the axis homes to {home_mm:g} mm, which is lower than `raised_mm`, so "
                "homing could drag or crush the probe; have it home away from the specimen"
            )
