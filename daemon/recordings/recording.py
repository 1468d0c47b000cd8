"""A recording is an index: it says where each trace's samples are, without holding them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar, overload

from ...models.errors import BadInput
from ...models.schema import Floats, Schema
from ...models.signal.timebase import TimeBase
from ..records import Source, Target

_Item = TypeVar("_Item")

# These may change along one structure's history.
_TUNING = {"file", "instruments", "acquisition", "analysis", "monitoring", "simulation"}


@dataclass(frozen=True)
class Channel:
    """What one file holds for one channel."""

    name: str
    volts: Floats
    """(frame, sample)"""
    sample_rate_hz: float | None = None
    t0_s: float = 0.0
    peak_detected: bool = False
    plain: bool = False
    """An array or a column, not a scope's record: its rows need not be shots of one thing."""
    either_way: bool = False
    """Nothing says whether the traces are its rows or its columns."""


class Locator(Schema):
    file: Path
    channel: int = 0
    """An index into the file's channels."""
    row: int | None = None
    """One frame, or all of them. In a data folder, the waveform's id."""
    column: int | None = None
    exported_scan: str | None = None
    """The scan's group or variable, in an HDF5 or MAT export."""
    samples: int | None = None
    """Where the row is padded beyond the trace's end."""


class RecordedTrace(Schema):
    place: str
    """Where the recording defines it, for messages."""
    target: Target
    time: TimeBase
    timed_from_trigger: bool
    """True of a scope's own files; other times count from the launch of the wave."""
    shots: int
    shots_at: tuple[Locator, ...]
    label: str | None = None
    """The truth, for training and evaluation. It is never passed to analysis."""


class RecordedScan(Schema):
    name: str | None = None
    recorded_at: str | None = None
    temperature_c: float | None = None
    stopped_because: str | None = None
    traces: tuple[RecordedTrace, ...]


class Origin(Schema):
    """A station's settings, and the first of a run of scans that were made with them."""

    first_scan: int
    source: Source
    station: dict[str, Any]


@dataclass(frozen=True)
class Recording:
    name: str
    scans: Sequence[RecordedScan]
    """Each is built when it is asked for, so a long history takes little memory."""
    origins: Sequence[Origin] = ()

    @property
    def station(self) -> dict[str, Any] | None:
        """The latest settings that it was made with. Refuses scans of different things."""
        if not self.origins:
            return None
        last = self.origins[-1]
        for origin in self.origins:
            keys = (origin.station.keys() & last.station.keys()) - _TUNING
            differences = [f"`{key}`" for key in keys if origin.station[key] != last.station[key]]
            if origin.source != last.source:
                differences.append(f"source ({origin.source}, {last.source})")
            if differences:
                raise BadInput(
                    f"{self.name}: scans {origin.first_scan} and {last.first_scan} differ in "
                    f"{', '.join(sorted(differences))}; replay an export of the scans that belong "
                    "together (`export --scan`), or give --station to judge them all alike"
                )
        return last.station


class OnDemand(Sequence[_Item], Generic[_Item]):
    """The items that `build` makes of `keys`. None is kept."""

    def __init__(self, keys: Iterable[Any], build: Callable[[Any], _Item]) -> None:
        self._keys, self._build = list(keys), build

    def __len__(self) -> int:
        return len(self._keys)

    @overload
    def __getitem__(self, index: int) -> _Item: ...
    @overload
    def __getitem__(self, index: slice) -> "OnDemand[_Item]": ...
    def __getitem__(self, index: int | slice) -> "_Item | OnDemand[_Item]":
        if isinstance(index, slice):
            return OnDemand(self._keys[index], self._build)
        return self._build(self._keys[index])

    def __iter__(self) -> Iterator[_Item]:
        return map(self._build, self._keys)
