"""The bench's time, which either passes or is skipped."""

import time
from typing import Protocol


class Clock(Protocol):
    def now_s(self) -> float: ...

    def spend(self, duration_s: float) -> None:
        """Time that an instrument takes before it answers."""

    def skip_to(self, time_s: float) -> None:
        """A client has started to poll for something that happens at `time_s`."""

    def real_wait_s(self, time_s: float) -> float:
        """How long it really takes until `time_s`."""


class RealClock:
    def __init__(self) -> None:
        self._start_s = time.monotonic()

    def now_s(self) -> float:
        return time.monotonic() - self._start_s

    def spend(self, duration_s: float) -> None:
        time.sleep(duration_s)

    def skip_to(self, time_s: float) -> None:
        """The client has to keep polling."""

    def real_wait_s(self, time_s: float) -> float:
        return max(time_s - self.now_s(), 0)


class InstantClock:
    def __init__(self) -> None:
        self._now_s = 0.0

    def now_s(self) -> float:
        return self._now_s

    def spend(self, duration_s: float) -> None:
        self._now_s += duration_s

    def skip_to(self, time_s: float) -> None:
        self._now_s = max(self._now_s, time_s)

    def real_wait_s(self, time_s: float) -> float:
        return 0
