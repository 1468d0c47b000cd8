"""The bodies of the API's commands. Those with `apply` need only the store."""

from pydantic import ConfigDict, Field, PositiveFloat

from ...models.schema import Schema
from ..monitoring.alarms import Alarm, acknowledge_alarm, clear_alarm
from ..monitoring.baselines import Action, Baseline, change_baseline
from ..records import Quality, Target
from ..store.writer import Store


class Body(Schema):
    # FastAPI warns about a body whose model is built only at its first use.
    model_config = ConfigDict(defer_build=False)


class Signed(Body):
    by: str = Field(min_length=1, max_length=200)
    """Who does this, for the record."""


class Acknowledgement(Signed):
    note: str = ""

    def apply(self, store: Store, alarm_id: int) -> Alarm:
        return acknowledge_alarm(store, alarm_id, self.by, self.note)


class Clearing(Signed):
    because: str = Field(min_length=1)

    def apply(self, store: Store, alarm_id: int) -> Alarm:
        return clear_alarm(store, alarm_id, self.because, self.by)


class BaselineChange(Signed):
    action: Action = "set"
    scans: tuple[int, ...]
    note: str = ""
    force: bool = False
    """Admits scans that showed damage or a change."""

    def apply(self, store: Store) -> Baseline:
        return change_baseline(store, self.action, self.scans, self.by, self.note, self.force)


class RunRequest(Body):
    campaign: str | None = Field(None, min_length=1)
    """The default is the station's whole plan."""


class Answer(Body):
    prompt: str
    """The open prompt, as the status gives it."""


class TraceRequest(Body):
    path: str
    frequency_hz: PositiveFloat | None = None
    """The default is the path's first."""


class Trace(Schema):
    target: Target
    quality: Quality
    sample_rate_hz: float
    t0_s: float
    volts: list[float]
