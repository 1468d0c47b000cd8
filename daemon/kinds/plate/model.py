"""Matches a plate station with its model."""

import numpy as np

from ....models.diagnosis.plate.inputs import InputSettings, PlateInputs
from ....models.errors import BadInput
from ....models.networks.files import SHIPPED, Model, read_model
from ....models.physics.lamb import LambMode
from .station import PlateStation

LABELS = ("pristine", "damaged")

# Where a station file sets each of the model's inputs, and how far it may differ from the model.
_MUST_MATCH = {
    "sample_rate_hz": ("acquisition.sample_rate_hz", 1e-3),
    "band_hz": ("analysis.band_hz", 1e-3),
    "gate_s": ("analysis.gate_s", 1e-3),
    "thickness_mm": ("plate.thickness_mm", 0.01),
    "longitudinal_m_per_s": ("plate.material.longitudinal_m_per_s", 0.03),
    "shear_m_per_s": ("plate.material.shear_m_per_s", 0.01),
}


def inputs_for(station: PlateStation) -> PlateInputs:
    plate, band_hz = station.plate, station.analysis.band_hz
    cutoff_hz = LambMode("A1", plate.material, plate.thickness_mm).cutoff_hz
    if not (1.08 * cutoff_hz < band_hz[1] < 1.35 * cutoff_hz):
        raise BadInput(
            f"{station.file}: `analysis.band_hz` does not suit this plate, whose A1 mode starts at "
            f"{cutoff_hz:.0f} Hz; use about [{0.95 * cutoff_hz:.0f}, {1.2 * cutoff_hz:.0f}]"
        )
    return PlateInputs(
        InputSettings(
            sample_rate_hz=station.acquisition.sample_rate_hz,
            band_hz=band_hz,
            gate_s=station.analysis.gate_s,
            material=plate.material,
            thickness_mm=plate.thickness_mm,
        )
    )


def model_for(station: PlateStation, inputs: PlateInputs) -> Model:
    file = station.analysis.model or SHIPPED / "plate.safetensors"
    model = read_model(file, station.kind)
    made_for, given = (
        values | values["material"]
        for values in (model.card.preprocessing, inputs.settings.model_dump(mode="json"))
    )
    for name, (key, tolerance) in _MUST_MATCH.items():
        if not np.allclose(given[name], made_for[name], rtol=tolerance, atol=0):
            raise BadInput(
                f"{station.file}: `{key}` is {given[name]}, but the model {file} was made for "
                f"{made_for[name]}; run `toneburst train {station.file} --out MODEL` and name that "
                "file in `analysis.model`"
            )
    return model
