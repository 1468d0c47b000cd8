"""Live traces, for setting up a probe: one path, measured as in a scan and never stored."""

import time

from ..acquisition.safety import needs_arming
from ..kinds.fixed_plan import FixedPlan
from ..pipeline.coordinator import Coordinator, Readiness
from ..records import Step, Waveform
from ..station.schema import Station
from .calls import Unavailable
from .campaigns import step_of_path

_NEXT_WITHIN_S = 30.0


class Tracer:
    def __init__(self, coordinator: Coordinator, simulate: bool) -> None:
        self._coordinator, self._simulate = coordinator, simulate
        self._last: tuple[Step, Readiness] | None = None
        self._last_s = -float("inf")
        self.at_work = False

    @property
    def expects_more(self) -> bool:
        return time.monotonic() < self._last_s + _NEXT_WITHIN_S

    def trace(
        self, station: Station, armed: bool, path: str, frequency_hz: float | None
    ) -> tuple[Waveform, ...]:
        self.at_work = True
        try:
            step = step_of_path(station, path, frequency_hz)
            ready = self._ready_for(station, step)
            if needs_arming(station, ready.source) and not armed:
                raise Unavailable("the laser is not armed; `toneburst queue arm` arms it")
            waveforms = self._coordinator.trace(ready, step)
        finally:
            self.at_work = False
        self._last, self._last_s = (step, ready), time.monotonic()
        return tuple(it for it in waveforms if it.target.path == path)

    def _ready_for(self, station: Station, step: Step) -> Readiness:
        """Connecting again would make some stages home between one trace and the next."""
        last, self._last = self._last, None
        if last and self.expects_more and last[0] == step and last[1].station is station:
            return last[1]
        return self._coordinator.check(station, self._simulate, FixedPlan([step]))
