"""A pipe's model: what it is valid for, and its answers."""

import math
from operator import attrgetter

import numpy as np

from ....models.diagnosis.pipe.windows import WindowSettings
from ....models.networks.classifier import load_weights, probabilities
from ....models.networks.files import Model
from ....models.networks.mlp import Perceptron
from ....models.schema import Floats

# The station-file key behind each setting, and how far it may be from the model's.
_MUST_MATCH = {
    "frequency_hz": ("excitation.frequency_hz", 0.03),
    "cycles": ("excitation.cycles", 0.05),
    "pipe.material.shear_m_per_s": ("pipe.material.shear_m_per_s", 0.05),
    "pipe.outer_diameter_mm": ("pipe.outer_diameter_mm", 0.15),
}


class Namer:
    def __init__(self, model: Model) -> None:
        self.labels = model.card.labels
        self.settings = WindowSettings.model_validate(model.card.preprocessing)
        self._network = Perceptron.model_validate(model.card.architecture).build()
        load_weights(self._network, model.weights)

    def misfit(self, wanted: WindowSettings) -> str | None:
        """Why the model must not name these echoes."""
        for name, (key, tolerance) in _MUST_MATCH.items():
            given, made_for = map(attrgetter(name), (wanted, self.settings))
            if not math.isclose(given, made_for, rel_tol=tolerance):
                return (
                    f"the model was made for `{key}` {made_for:g}, not {given:g}; make one with "
                    "`toneburst train` and name it in `analysis.model`"
                )
        return None

    def chances(self, windows: list[Floats]) -> list[dict[str, float]]:
        if not windows:
            return []
        scores = probabilities(self._network, self.settings.network_inputs(np.array(windows)))
        return [dict(zip(self.labels, row.tolist(), strict=True)) for row in scores]


def likeliest(chances: dict[str, float]) -> str:
    return max(chances, key=chances.__getitem__)
