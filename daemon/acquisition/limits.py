"""The station file's limits on the source."""

import math
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from pydantic import Field, PositiveFloat, PositiveInt

from ...drivers.instrument import InstrumentError
from ...models.errors import BadInput
from ...models.schema import Schema
from ..records import Step

# Shots' worth of time for the scope to report the last one.
_SPARE = 2


class SafetySettings(Schema):
    interlocked_enclosure: bool = False
    """Declares that a hardware interlock keeps people from the beam, so no arming is needed."""
    source_fires_laser: bool = False
    """Set where a generator or a pulser fires a laser. A shutter always counts as one."""
    max_amplitude_v: PositiveFloat = 10.0
    """The highest peak that a generator may be asked for."""
    max_duty_percent: float = Field(5.0, gt=0, le=100)
    """The largest share of the time that a generator may spend in bursts."""
    max_shots_per_spot: PositiveInt | None = None
    """In one scan, from one place. Ranging, retakes and retries count."""

    def check_drive(self, step: Step, period_s: float) -> None:
        """Raises ValueError."""
        for burst in step.drive:
            if burst.amplitude_v > self.max_amplitude_v:
                raise ValueError(
                    f"its burst of {burst.amplitude_v:g} V is over safety.max_amplitude_v, "
                    f"{self.max_amplitude_v:g}; lower the amplitude"
                )
            duty_percent = 100 * burst.cycles / burst.frequency_hz / max(period_s, step.quiet_s)
            if duty_percent > self.max_duty_percent:
                raise ValueError(
                    f"its duty of {duty_percent:.3g}% is over safety.max_duty_percent, "
                    f"{self.max_duty_percent:g}; lower instruments.source.rate_hz or the cycles"
                )

    def check_shots(self, steps: dict[str, Step], opening_shots: int) -> None:
        """Refuses named steps that would pass the limit even if none were taken again."""
        planned: Counter[str] = Counter()
        for step in steps.values():
            planned[spot_of(step)] += step.shots + opening_shots
        for place, step in steps.items():
            if (shots := planned[spot_of(step)]) > (self.max_shots_per_spot or shots):
                raise BadInput(
                    f"{place}: the scan would fire {shots} shots from {spot_of(step)}, over "
                    f"safety.max_shots_per_spot, {self.max_shots_per_spot}; lower "
                    "acquisition.shots, and leave room for ranging and retakes"
                )


class ShotLimitReached(Exception):
    """The spot may not be struck again in this scan."""


class ShotBudget:
    """Counts one scan's shots against whichever `spot` is current."""

    def __init__(self, most_per_spot: int | None) -> None:
        self._most = most_per_spot or math.inf
        self.fired: Counter[str] = Counter()
        self.spot = ""

    def require(self, shots: int) -> None:
        if self.fired[self.spot] + shots > self._most:
            raise ShotLimitReached(
                f"{self.spot} has had {self.fired[self.spot]} shots, and safety.max_shots_per_spot "
                f"is {self._most}"
            )

    @contextmanager
    def cutting_off(self, period_s: float, source_off: Callable[[], None]) -> Iterator[None]:
        """A source that runs by itself fires on while a scope is slow, or waits in vain."""
        if math.isinf(self._most):
            yield
            return
        cut = threading.Event()

        def cut_off() -> None:
            cut.set()
            with suppress(InstrumentError):  # the caller turns it off again, and reports
                source_off()

        timer = threading.Timer((self._most - self.fired[self.spot] + _SPARE) * period_s, cut_off)
        timer.start()
        try:
            yield
        finally:
            timer.cancel()
            timer.join()
        if cut.is_set():
            raise ShotLimitReached(f"{self.spot} reached safety.max_shots_per_spot, {self._most}")

    def spend(self, shots: int) -> None:
        self.fired[self.spot] += shots


def spot_of(step: Step) -> str:
    launch_mm = step.targets[0].tx_mm
    return f"({launch_mm[0]:.1f}, {launch_mm[1]:.1f}) mm" if launch_mm else "the transmitter"
