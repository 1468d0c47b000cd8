"""What the loop is doing and whether it gets anywhere, for the status and for systemd."""

import time

from .faults import Faults
from .status import State
from .systemd import Notifier

# Longer than a hung acquisition process is given to leave.
_UNRESPONSIVE_S = 45.0


class Liveness:
    def __init__(self, faults: Faults) -> None:
        self._faults = faults
        self.notifier = Notifier()
        self.doing: tuple[State, str] = ("starting", "checking the model and the instruments")
        self.attended_s = self.progressed_s = time.monotonic()

    def now(self) -> tuple[State, str, float | None]:
        """The state, its detail, and how long a scan has stored nothing. Safe from any thread."""
        (state, detail), now_s = self.doing, time.monotonic()
        if now_s - self.attended_s > _UNRESPONSIVE_S:
            return "unresponsive", f"stuck for {now_s - self.attended_s:.0f} s", None
        return state, detail, round(now_s - self.progressed_s, 1) if state == "scanning" else None

    def report(self, expects_progress: bool, stalled_after_s: float) -> None:
        self.notifier.show(": ".join(filter(None, self.doing)))
        if not expects_progress:
            self.progressed_s = time.monotonic()
        stalled = time.monotonic() > self.progressed_s + stalled_after_s
        complaint = f"the scan is stuck: it has stored nothing for {stalled_after_s:g} s"
        self._faults.report("stalled", complaint if stalled else None)
        if not stalled:
            self.notifier.feed_watchdog()
