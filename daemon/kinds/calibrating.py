"""What `toneburst calibrate` asks of a kind: `calibrate` in its `calibration.py`."""

from collections.abc import Callable, Sequence
from importlib import import_module
from importlib.util import find_spec
from typing import Protocol

from ...models.errors import BadInput
from ...models.schema import Schema
from ..records import Step, Waveform
from ..station.schema import Station

Measure = Callable[[Sequence[Step]], list[Waveform]]
"""Nothing that it measures is stored or judged."""


class Calibration(Schema):
    settings: dict[str, float]
    """What to put in the station file, by dotted key."""
    measures: dict[str, float] = {}
    """Figures to judge it by, with units in their names."""


class Calibrator(Protocol):
    def __call__(
        self, station: Station, measure: Measure, options: dict[str, str]
    ) -> Calibration: ...


def calibrator_for(station: Station) -> Calibrator:
    module = f"{__package__}.{station.kind}.calibration"
    if find_spec(module) is None:
        raise BadInput(f"{station.file}: a station of kind {station.kind} has no calibration")
    calibrator: Calibrator = import_module(module).calibrate
    return calibrator
