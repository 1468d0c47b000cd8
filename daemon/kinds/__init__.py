"""Kinds of station. Nothing outside this package branches on the kind.

A kind is a sub-package whose modules each provide one part, named after the kind: `station.py` has
`PlateStation`, `plan.py` has `PlatePlan`, and so on. A part is imported only when it is asked for,
so that each process loads what it needs and no more.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module, resources
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, Protocol, runtime_checkable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from ...drivers.simulated.bench import Specimen
    from ...models.networks.classifier import Track
    from ...models.networks.files import Model
    from ..recordings.examples import LabelledScan
    from ..records import Comparison, Conclusion, Step, Verdict, Waveform
    from ..station.schema import Station
    from ..store.reader import StoreReader

TEMPLATES = tuple(
    sorted(
        it.name.removesuffix(".yaml")
        for it in resources.files("toneburst.config").iterdir()
        if it.name.endswith(".yaml")
    )
)
"""The kinds that a station file can have."""


class Plan(Protocol):
    def next_steps(self, planned: int, verdicts: "Sequence[Verdict]") -> "Sequence[Step]":
        """Asked at the start, and whenever the `planned` steps so far are judged. None ends it."""


class Analysis(Protocol):
    """Pure: the same waveforms give the same results, in whatever order they come."""

    model_sha256: str | None
    calibration_waveforms: int
    """How many waveforms `calibrate` needs before a verdict is worth giving."""

    def check(self, step: "Step") -> None:
        """Raises ValueError, with the remedy, if the step's waveforms could not be judged."""

    def calibrate(self, waveforms: "Sequence[Waveform]") -> Any: ...

    def judge(self, waveforms: "Sequence[Waveform]", calibration: Any) -> "list[Verdict]":
        """Gets the waveforms of whole steps."""

    def conclude(
        self, waveforms: "Sequence[Waveform]", comparison: "Comparison | None"
    ) -> "Conclusion":
        """`comparison` is None for a series without a baseline."""


@runtime_checkable
class SlowToLoad(Protocol):
    """An analysis that can check steps before it has loaded all that it needs to judge them."""

    def finish_loading(self) -> None: ...


@dataclass(frozen=True)
class TrainingRequest:
    seed: int
    track: "Track"
    architecture: str | None = None
    """None for the kind's default."""
    options: "dict[str, str] | None" = None
    """Settings of that architecture or its training, as typed."""
    device: str = "cpu"
    examples: "Sequence[LabelledScan]" = ()


def station_from(values: dict[str, Any]) -> "Station":
    station: Station = _part(values["kind"], "station").model_validate(values)
    return station


def plan_for(station: "Station") -> Plan:
    plan: Plan = _part(station.kind, "plan")(station)
    return plan


def coarse_plan_for(station: "Station") -> Plan | None:
    """None for a kind that has no coarse scan."""
    if find_spec(f".{station.kind}.coarse_plan", __package__) is None:
        return None
    plan: Plan = _part(station.kind, "coarse_plan")(station)
    return plan


def analysis_for(station: "Station") -> Analysis:
    analysis: Analysis = _part(station.kind, "analysis")(station)
    return analysis


def specimen_for(station: "Station") -> "Specimen":
    specimen: Specimen = _part(station.kind, "simulation")(station)
    return specimen


def train(station: "Station", request: TrainingRequest) -> "Model":
    model: Model = _module(station.kind, "training").train(station, request)
    return model


def classify(model: "Model", scans: "Sequence[LabelledScan]") -> list[list[str]]:
    """The model's label for each waveform of each scan, from what the model file alone says."""
    answers: list[list[str]] = _module(model.card.kind, "evaluation").classify_scans(model, scans)
    return answers


def demo_stations(station: "Station") -> "tuple[list[Station], Station]":
    """Healthy stations to scan first, for a kind that needs a baseline; then the one to judge."""
    if find_spec(f".{station.kind}.demo", __package__) is None:
        return [], station
    healthy, judged = _module(station.kind, "demo").stations(station)
    return healthy, judged


def draw(figure: "Figure", station: "Station", store: "StoreReader", scan_id: int) -> None:
    _module(station.kind, "picture").draw(figure, station, store, scan_id)


def _module(kind: str, part: str) -> Any:
    return import_module(f".{kind}.{part}", __package__)


def _part(kind: str, part: str) -> Any:
    return getattr(_module(kind, part), f"{kind}_{part}".title().replace("_", ""))
