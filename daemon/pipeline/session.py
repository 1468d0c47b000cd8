"""A station's instruments without a store or a model, for lining up and calibrating."""

from collections.abc import Sequence
from typing import Any

from ..records import Step, Waveform
from ..station.schema import Station
from .hub import Hub
from .messages import Connected, Jog, Jogged, Measure, Measured
from .rigging import Rigging

_PATIENCE_S = 180.0


class Session:
    def __init__(self, station: Station, simulate: bool) -> None:
        self._station, self._simulate = station, simulate
        self.setup = ""
        self.hub = Hub()
        self._rigging = Rigging(self.hub)

    def connect(self) -> Connected:
        self.hub.start("acquisition")
        setup = self._rigging.setup_for(self._station, self._simulate)
        self.setup = setup.model_dump_json()
        return self._rigging.connect(setup, {})

    def measure(self, steps: Sequence[Step]) -> list[Waveform]:
        job = Measure(setup=self.setup, steps=dict(enumerate(steps)))
        replies = self.hub.run("acquisition", job, _PATIENCE_S)
        return [it for reply in replies if isinstance(reply, Measured) for it in reply.waveforms]

    def jog(self, stage: str, **request: Any) -> Jogged:
        job = Jog(setup=self.setup, stage=stage, **request)
        return self.hub.ask("acquisition", job, Jogged, _PATIENCE_S)

    def close(self) -> None:
        self.hub.close()
