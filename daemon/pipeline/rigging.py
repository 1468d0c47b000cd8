"""Gets acquisition connected to a station's instruments, real or simulated."""

import logging

from ...models.errors import ToneburstError
from ..acquisition.connections import SourceUnconfirmed
from ..acquisition.making_safe import turn_source_off
from ..acquisition.safety import halt_names
from ..records import Step
from ..station.schema import Instruments, Station
from .hub import Hub
from .messages import Connect, Connected, RigSetup, Simulate, Simulated

_log = logging.getLogger(__name__)

_PATIENCE_S = 180.0


class Rigging:
    """If acquisition dies, this turns off the source that it was last given."""

    def __init__(self, hub: Hub) -> None:
        self._hub = hub
        self._given: Instruments | None = None
        self._simulated: tuple[Simulate, Instruments] | None = None
        hub.on_acquisition_lost = self._turn_source_off

    def setup_for(self, station: Station, simulate: bool) -> RigSetup:
        """From now on, `toneburst safe` reaches this process."""
        instruments = station.required_instruments()
        self._hub.listen_for_halt(halt_names(station, simulate))
        return RigSetup.of(station, self.bench(Simulate.of(station)) if simulate else instruments)

    def bench(self, job: Simulate) -> Instruments:
        """The simulators that are running, if they were built for the same job."""
        hub = self._hub
        if not (self._simulated and self._simulated[0] == job and hub.pid("simulation")):
            if self._simulated:
                hub.end("acquisition")  # the bench that it is connected to is about to go
            self._simulated = job, hub.ask("simulation", job, Simulated, _PATIENCE_S).instruments
        return self._simulated[1]

    def connect(self, setup: RigSetup, steps_by_place: dict[str, Step]) -> Connected:
        self._given = setup.instruments
        job = Connect(setup=setup.model_dump_json(), steps=steps_by_place)
        return self._hub.ask("acquisition", job, Connected, _PATIENCE_S)

    def _turn_source_off(self) -> None:
        try:
            if self._given:
                turn_source_off(self._given)
        except ToneburstError as error:
            _log.critical("%s", SourceUnconfirmed(error))
