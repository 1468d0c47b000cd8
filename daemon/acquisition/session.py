"""A station's instruments without a store or a model, for lining up and calibrating."""

from collections.abc import Sequence
from typing import Any

from ..pipeline.hub import Hub
from ..pipeline.messages import (
    Connect,
    Connected,
    Jog,
    Jogged,
    Measure,
    Measured,
    RigSetup,
    Role,
    Simulate,
    Simulated,
)
from ..records import Step, Waveform
from ..station.schema import Station
from .making_safe import turn_sources_off
from .safety import halt_names

_PATIENCE_S = 180.0


class Session:
    def __init__(self, station: Station, simulate: bool) -> None:
        self._station, self._simulate = station, simulate
        self._instruments = station.required_instruments()
        self.setup = ""
        self.hub = Hub(self._after_unclean_exit)

    def connect(self) -> Connected:
        station = self._station
        self.hub.listen_for_halt(halt_names(station, self._simulate))
        self.hub.start("acquisition")
        if self._simulate:
            job = Simulate.of(station)
            self._instruments = self.hub.ask("simulation", job, Simulated, _PATIENCE_S).instruments
        self.setup = RigSetup.of(station, self._instruments).model_dump_json()
        return self.hub.ask("acquisition", Connect(setup=self.setup), Connected, _PATIENCE_S)

    def measure(self, steps: Sequence[Step]) -> list[Waveform]:
        job = Measure(setup=self.setup, steps=dict(enumerate(steps)))
        replies = self.hub.run("acquisition", job, _PATIENCE_S)
        return [it for reply in replies if isinstance(reply, Measured) for it in reply.waveforms]

    def jog(self, stage: str, **request: Any) -> Jogged:
        job = Jog(setup=self.setup, stage=stage, **request)
        return self.hub.ask("acquisition", job, Jogged, _PATIENCE_S)

    def close(self) -> None:
        self.hub.close()

    def _after_unclean_exit(self, role: Role) -> None:
        if role == "acquisition" and self.setup:
            turn_sources_off(self._instruments)
