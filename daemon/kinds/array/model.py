"""An array's model: the layout that it is valid for, and its answers."""

import math

import numpy as np

from ....models.diagnosis.array.echoes import Echoes
from ....models.diagnosis.array.layout import Layout
from ....models.diagnosis.array.regions import region_input
from ....models.errors import BadInput
from ....models.networks.classifier import load_weights, probabilities
from ....models.networks.files import SHIPPED, Model, read_model
from ....models.networks.mlista import Architecture, MlIsta
from ....models.schema import Point
from .station import ArrayStation

# The station-file key behind each part of the layout.
_KEYS = {
    "laminate": "composite",
    "transducers_mm": "array.transducers",
    "pairs": "array.paths",
    "frequencies_hz": "excitation.frequencies_hz",
    "cycles": "excitation.cycles",
    "regions_mm": "array.regions",
    "region_radius_mm": "array.region_radius_mm",
}
# The image may err by a few millimetres on a damage at a region's rim.
_REACH = 1.5


class RegionNamer:
    def __init__(self, model: Model) -> None:
        self.sha256 = model.sha256
        self.layout = Layout.model_validate(model.card.preprocessing)
        self._labels = model.card.labels
        self._network = MlIsta(Architecture.model_validate(model.card.architecture))
        load_weights(self._network, model.weights)

    def chances(self, echoes: Echoes) -> dict[str, float]:
        """The network knows only the regions, so it names one whatever it is shown."""
        scores = probabilities(self._network, region_input(echoes)[np.newaxis])[0]
        return dict(zip(self._labels, scores.tolist(), strict=True))

    def around(self, at_mm: Point) -> list[str]:
        """The regions that a point of the image may belong to."""
        reach_mm = _REACH * self.layout.region_radius_mm
        return [it for it, mm in self.layout.regions_mm.items() if math.dist(mm, at_mm) <= reach_mm]


def namer_for(station: ArrayStation) -> RegionNamer | None:
    """None for a station without regions."""
    if not station.array.regions and not station.analysis.model:
        return None
    file = station.analysis.model or SHIPPED / "array.safetensors"
    namer = RegionNamer(read_model(file, station.kind))
    for name, key in _KEYS.items():
        if getattr(station.layout, name) != getattr(namer.layout, name):
            raise BadInput(
                f"{station.file}: the model {file} was made for another `{key}`; run `toneburst "
                f"train {station.file} --out MODEL` and name that file in `analysis.model`, or "
                "remove `array.regions` to locate damage without a model"
            )
    return namer
