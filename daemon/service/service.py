"""What other threads may ask of the service's loop."""

from collections.abc import Callable

from ..pipeline.campaigns import campaign_named
from ..records import Waveform
from ..store.writer import Store
from .calls import Result, Unavailable
from .controls import Controls
from .loop import Loop
from .queue import Run
from .source_guard import SOURCE_FAULT
from .station_file import fingerprint
from .status import Activity, Equipment


class Service(Loop):
    def call(self, function: Callable[[Store], Result]) -> Result:
        """Runs a quick function with the store, also in the middle of a scan."""
        return self._calls.make(lambda: function(self.store))

    def hold(self, command: Callable[[Controls], Result]) -> Result:
        """For a command that may stop the run in hand. Returns only once the source is off."""

        def carry_out() -> Result:
            stops, result = self.controls.stops, command(self.controls)
            if self._must_set_aside(stops):
                self._hub.abandon_jobs()
                self._runner.source.make_sure(self.station.service.retry_s)
            if unconfirmed := self.faults.standing.get(SOURCE_FAULT):
                raise Unavailable(unconfirmed)
            return result

        return self._calls.make(carry_out)

    def run_now(self, campaign: str | None) -> Run:
        campaign_named(self.station, campaign)
        return self.call(lambda _: self.controls.run_now(campaign))

    def trace(self, path: str, frequency_hz: float | None) -> tuple[Waveform, ...]:
        if self.controls.in_hand:
            raise Unavailable("a scan is using the instruments; pause it, or wait for it")
        return self._errands.make(
            lambda: self._tracer.trace(self.station, self.controls.armed, path, frequency_hz), 10
        )

    def activity(self) -> Activity:
        (state, detail, quiet_s), ready = self._life.now(), self._runner.ready
        return Activity(
            state=state,
            detail=detail,
            quiet_s=quiet_s,
            station=self.station.name,
            kind=self.station.kind,
            fingerprint=fingerprint(self.station, self._simulate),
            source=ready.source if ready else "simulated" if self._simulate else None,
            paused=self.controls.paused,
            armed=self.controls.armed if self._needs_arming() else None,
            prompt=self._hub.prompts.open,
            campaigns=self._upkeep.campaigns(),
            equipment=Equipment(
                faults=self.faults.standing,
                instruments=ready.rig.identities if ready else {},
                checked_at=self._runner.checked_at,
                processes=self._processes,
            ),
            url=self.addresses.get("url"),
            events_address=self.addresses.get("events"),
        )
