"""The jobs that the coordinator gives out and the replies it gets.

A message is a type name, a JSON header and raw array frames; nothing is pickled. Every job carries
its settings as JSON text, so a restarted worker needs no history, and a running one can tell at a
glance whether they changed.
"""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, NoReturn, Self

from ...drivers.simulated.device import SIMULATED
from ...models.errors import BadInput, ToneburstError
from ...models.schema import Point, Schema
from ...models.signal.timebase import TimeBase
from ..acquisition.limits import SafetySettings
from ..recordings.recording import Locator
from ..records import Conclusion, Step, Verdict, Waveform
from ..station.schema import Acquisition, Instruments, Station

Role = Literal["acquisition", "analysis", "simulation"]

_TYPES: dict[bytes, type["Message"]] = {}


class Message(Schema):
    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        _TYPES[cls.__name__.encode()] = cls

    def encode(self) -> list[bytes]:
        arrays: list[bytes] = []
        header = self.model_dump_json(context=arrays)
        return [type(self).__name__.encode(), header.encode(), *arrays]


def decode(frames: Sequence[bytes]) -> Message:
    name, header, *arrays = frames
    return _TYPES[name].model_validate_json(header, context=arrays)


class Idle(Message):
    """A child asks for work: it has just started, or has finished a job."""


class Cancel(Message):
    """Ends the job in hand after its next reply."""


class Waiting(Message):
    """A child says how long it may now stay silent. None is the job's own patience."""

    patience_s: float | None = None
    question: str | None = None
    """For the operator. The child waits for an Answer."""


class Answer(Message):
    """The operator has done what was asked."""


class Unreachable(ToneburstError):
    """An instrument is gone. What was not measured can be, once it is back."""


class Halted(ToneburstError):
    """Someone ran `toneburst safe`."""


class Failed(Message):
    """Ends a job. `lost` means that the child died or missed its deadline."""

    cause: Literal["bad_input", "failure", "lost", "unreachable", "halted"]
    explanation: str

    def raise_(self) -> NoReturn:
        raise ERRORS.get(self.cause, ToneburstError)(self.explanation)


ERRORS: dict[str, type[ToneburstError]] = {
    "bad_input": BadInput,
    "unreachable": Unreachable,
    "halted": Halted,
}
"""The causes of failure that have an exception of their own."""


class RigSetup(Schema):
    instruments: Instruments
    acquisition: Acquisition
    safety: SafetySettings = SafetySettings()

    @classmethod
    def of(cls, station: Station, instruments: Instruments) -> Self:
        """`instruments` are the station's own, or the simulators that stand in for them."""
        return cls(instruments=instruments, acquisition=station.acquisition, safety=station.safety)


class Connect(Message):
    """Opens the instruments, and checks each named step against the travel and the limits."""

    setup: str
    steps: dict[str, Step] = {}


class Connected(Message):
    identities: dict[str, str]
    shot_period_s: float

    @property
    def simulated(self) -> bool:
        return any(SIMULATED in identity for identity in self.identities.values())


class Measure(Message):
    setup: str
    steps: dict[int, Step]
    shots_fired: dict[str, int] = {}
    """At each spot, earlier in this scan."""


class Measured(Message):
    step: int
    waveforms: tuple[Waveform, ...]
    shots_fired: dict[str, int] = {}
    """The new total at this step's spot."""


class Jog(Message):
    """Moves one stage, in specimen coordinates. With nothing to do, it reads the position."""

    setup: str
    stage: str
    home: bool = False
    to_mm: Point | None = None
    by_mm: Point | None = None
    lower: bool = False
    """Whether a probe is put down afterwards."""


class Jogged(Message):
    specimen_mm: Point | None
    axes_mm: tuple[float, ...] | None
    """None for a stage that has not been homed."""
    refusal: str | None = None
    """Why it did not move."""


class Prepare(Message):
    """Loads the model, and checks that it could judge each named step."""

    station: str
    steps: dict[str, Step]


class Prepared(Message):
    model_sha256: str | None
    calibration_waveforms: int


class Judge(Message):
    station: str
    scan: int
    steps: dict[int, tuple[Waveform, ...]]


class Judged(Message):
    steps: tuple[int, ...]
    verdicts: tuple[Verdict, ...]


class Conclude(Message):
    """The worker reads the scan's waveforms from the store."""

    station: str
    folder: Path
    scan: int


class Concluded(Message):
    conclusion: Conclusion


class Simulate(Message):
    """Builds a bench for a station or, without one, for playing recordings."""

    station: str | None = None

    @classmethod
    def of(cls, station: Station) -> Self:
        return cls(station=json.dumps(station.for_the_record()))


class Simulated(Message):
    instruments: Instruments


class Cue(Message):
    """Gives the playing bench its traces, in the order of the switch's relays."""

    traces: tuple[tuple[TimeBase, tuple[Locator, ...]], ...]
