"""Live traces, for setting up a probe: one path, measured as in a scan and never stored."""

import math
import time

from ..kinds.fixed_plan import FixedPlan
from ..pipeline.campaigns import step_of_path
from ..pipeline.coordinator import Coordinator
from ..pipeline.readiness import Readiness
from ..records import Step, Waveform
from ..station.schema import Station
from .arming import fires_a_real_laser
from .calls import Unavailable
from .source_guard import SourceGuard

_NEXT_WITHIN_S = 30.0


class Tracer:
    def __init__(self, coordinator: Coordinator, simulate: bool, source: SourceGuard) -> None:
        self._coordinator, self._simulate, self._source = coordinator, simulate, source
        self._last: tuple[Step, Readiness] | None = None
        self._last_s = -math.inf
        self.at_work = False

    @property
    def expects_more(self) -> bool:
        return time.monotonic() < self._last_s + _NEXT_WITHIN_S

    def expect_no_more(self) -> None:
        self._last_s = -math.inf

    def trace(
        self, station: Station, armed: bool, path: str, frequency_hz: float | None
    ) -> tuple[Waveform, ...]:
        self.at_work = True
        try:
            step = step_of_path(station, path, frequency_hz)
            ready = self._ready_for(station, step)
            if fires_a_real_laser(station, self._simulate, ready) and not armed:
                raise Unavailable("the laser is not armed; `toneburst queue arm` arms it")
            self._source.before_firing(ready)
            waveforms = self._coordinator.trace(ready, step)
            self._source.confirmed_off()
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
