"""Sees that the source is off after any firing that did not end in good order."""

import time

from ...models.errors import ToneburstError
from ..acquisition.connections import SourceUnconfirmed
from ..acquisition.making_safe import turn_source_off
from ..host import InUse
from ..pipeline.hub import Hub
from ..pipeline.messages import RigSetup
from ..pipeline.readiness import Readiness
from ..station.schema import Instruments
from .faults import Faults

SOURCE_FAULT = "source_on"


class SourceGuard:
    """Until the source confirms, an alarm stands and it keeps asking, also while paused."""

    def __init__(self, hub: Hub, faults: Faults) -> None:
        self._hub, self._faults = hub, faults
        self.suspect: Instruments | None = None
        """The instruments whose source may be on."""
        self._ask_at_s = 0.0

    def before_firing(self, ready: Readiness) -> None:
        self.suspect = RigSetup.model_validate_json(ready.rig_setup).instruments
        self._ask_at_s = 0.0

    def confirmed_off(self) -> None:
        self.suspect = None
        self._faults.report(SOURCE_FAULT, None)

    def make_sure(self, retry_s: float) -> None:
        """Not while acquisition has a job."""
        if self.suspect is None or time.monotonic() < self._ask_at_s:
            return
        self._hub.end("acquisition")
        try:
            turn_source_off(self.suspect)
        except InUse:
            self._ask_at_s = time.monotonic() + 1  # whoever holds it turned it off on connecting
        except ToneburstError as error:
            self._faults.report(SOURCE_FAULT, str(SourceUnconfirmed(error)))
            self._ask_at_s = time.monotonic() + retry_s
        else:
            self.confirmed_off()
