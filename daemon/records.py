"""The records that pass between the processes and into the store."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import PlainSerializer, PlainValidator, SerializationInfo, ValidationInfo

from ..models.physics.tonebursts import Burst
from ..models.schema import Band, Floats, Interval, Point, Schema
from ..models.signal.timebase import TimeBase

Source = Literal["measured", "simulated", "replayed"]
ScanState = Literal["acquiring", "closing", "complete", "aborted"]
Condition = Literal["healthy", "damaged", "inconclusive"]

UNKNOWN = "unknown"
CHANGE = "change"
"""The label of an indication that only a baseline shows. It must last to raise an alarm."""
SOUND_LABELS = frozenset({"pristine", "no_damage", "weld", "pipe_end"})


def _detach(array: Floats, info: SerializationInfo) -> dict[str, Any]:
    frames: Any = info.context
    frames.append(np.ascontiguousarray(array, "<f4").tobytes())
    return {"frame": len(frames) - 1, "shape": array.shape}


def _attach(value: Any, info: ValidationInfo) -> Floats:
    if isinstance(value, np.ndarray):
        return value.astype(np.float32, copy=False)
    frames: Any = info.context
    return np.frombuffer(frames[value["frame"]], "<f4").reshape(value["shape"])


Array = Annotated[Floats, PlainValidator(_attach), PlainSerializer(_detach, when_used="json")]
"""Stays out of the JSON: its bytes go to, and come from, the list passed as `context`."""


class Target(Schema):
    """One waveform that a step is to record."""

    path: str
    channel: str = "CH1"
    """Tells apart the waveforms of one path and frequency."""
    scope_input: int = 1
    frequency_hz: float | None = None
    tx_mm: Point | None = None
    rx_mm: Point | None = None
    window_s: Interval | None = None
    """The part of the record that matters. Ranging and shot checks ignore the rest."""
    band_hz: Band | None = None
    moving: bool = False
    """Whether its ends are placed anew for each scan, so that coupling and position vary."""
    follow_up: bool = False
    """Whether a plan added it for what the scan had shown so far. It joins no baseline."""
    recorded_fault: str | None = None
    """In a replay, what was wrong with the waveform when it was first taken."""
    recorded_temperature_c: float | None = None
    """In a replay, the temperature at that time."""


class Step(Schema):
    targets: tuple[Target, ...]
    time: TimeBase
    """Counted from the launch of the wave."""
    shots: int
    positions_mm: dict[str, Point] = {}
    """For each stage, by its name in the station file, in specimen coordinates."""
    route: tuple[int, ...] = ()
    drive: tuple[Burst, ...] = ()
    """What each channel of a generator plays."""
    quiet_s: float = 0.0
    """The least time between shots, for the last one's echoes to die."""


class Quality(Schema):
    fault: str | None = None
    """Why the waveform must not be judged."""
    shots_used: int = 0
    shots_rejected: dict[str, int] = {}
    signal_to_noise: float = 0.0


class Waveform(Schema):
    target: Target
    time: TimeBase
    quality: Quality
    volts: Array
    temperature_c: float | None = None
    """From the station's thermometer, if it has one."""


class Verdict(Schema):
    path: str
    frequency_hz: float | None = None
    label: str
    confidence: float = 0.0
    reason: str | None = None
    measures: dict[str, float] = {}
    """Figures of the path, with units in their names."""

    @classmethod
    def of(cls, waveform: Waveform, label: str, **fields: Any) -> "Verdict":
        target = waveform.target
        return cls(path=target.path, frequency_hz=target.frequency_hz, label=label, **fields)

    @property
    def severity(self) -> int:
        return 0 if self.label in SOUND_LABELS else 1 if self.label == UNKNOWN else 2


class Indication(Schema):
    """On a plate it has x and y, and on a pipe a signed distance."""

    label: str | None = None
    confidence: float | None = None
    x_mm: float | None = None
    y_mm: float | None = None
    diameter_mm: float | None = None
    depth_mm: float | None = None
    distance_m: float | None = None
    cross_section_percent: float | None = None
    note: str | None = None
    measures: dict[str, float] = {}
    """Further figures, with units in their names."""


class Map(Schema):
    """Values over the structure, as (y, x); along a pipe there is one row.

    The intervals run between the outer pixels' centres.
    """

    x_mm: Point
    y_mm: Point
    values: Array


class Findings(Schema):
    condition: Condition
    reasons: tuple[str, ...] = ()
    """Why the scan is not healthy."""
    indications: tuple[Indication, ...] = ()
    """Strongest first."""
    measures: dict[str, float] = {}
    """Figures of the whole scan, with units in their names."""


@dataclass(frozen=True)
class Comparison:
    """A scan beside its baseline. The sequences follow the order of the scan's waveforms."""

    expected: Sequence[Floats | None]
    """The healthy waveform at this scan's temperature, gain and time base, band-filtered."""
    residuals: Sequence[Floats | None]
    """The band-filtered waveform minus that. None where there is nothing to compare."""
    changed: Sequence[bool]
    """Whether the residual is beyond the baselines' own scatter."""
    baseline_measures: dict[str, float]
    """The median of each of the baseline scans' `Findings.measures`."""
    nearest: Sequence[Floats | None] = ()
    """The baseline nearest in temperature to the whole scan: raw volts, on the scan's samples."""
    detectable_v: Sequence[Floats | None] = ()
    """The least new echo that is sure to count as a change. Empty while the baseline forms."""


class Concern(Schema):
    """A reason for an alarm, which is raised once `scans` scans in a row have had it."""

    category: Literal["damage", "equipment"]
    key: str
    message: str
    scans: int = 1


class Conclusion(Schema):
    findings: Findings
    verdicts: tuple[Verdict, ...] = ()
    maps: dict[str, Map] = {}
    concerns: tuple[Concern, ...] = ()


class Provenance(Schema):
    """Where a scan came from. It never changes once the scan has begun."""

    source: Source
    station: dict[str, Any]
    instruments: dict[str, str]
    model_sha256: str | None
    software_version: str
    campaign: str | None = None
    name: str | None = None
    """The scan's name in the recording that was replayed."""
    recorded_at: str | None = None
    temperature_c: float | None = None


class Scan(Schema):
    id: int
    series: int
    state: ScanState
    started_at: str
    finished_at: str | None
    stopped_because: str | None
    provenance: Provenance
    findings: Findings | None
    alarm: bool
    """Whether a damage alarm stands after this scan."""


class Event(Schema):
    id: int
    time: str
    scan: int | None
    type: str
    data: dict[str, Any]
