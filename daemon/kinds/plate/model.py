"""A plate's model, ready to use, and the checks that it suits a station and its waveforms."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from ....models.diagnosis.plate.calibration import FEWEST_PATHS, Calibration, calibrate
from ....models.diagnosis.plate.inputs import InputSettings, PlateInputs, Traces, View, as_places
from ....models.diagnosis.plate.setup import band_suits, proposed_band_hz
from ....models.diagnosis.plate.views import network_inputs
from ....models.errors import BadInput
from ....models.networks.files import SHIPPED, Model, read_model
from ....models.physics.lamb import LambMode
from ....models.schema import Complexes, Floats, Schema
from ....models.signal.timebase import TimeBase
from ...records import Target, Waveform
from .station import PlateStation, Sweep, ends_of, paths_of

if TYPE_CHECKING:
    from ....models.networks.mlista import MlIsta

LABELS = PRISTINE, DAMAGED = ("pristine", "damaged")

# Where a station file sets each of the model's inputs, and how far it may differ from the model.
_MUST_MATCH = {
    "sample_rate_hz": ("acquisition.sample_rate_hz", 1e-5),
    "band_hz": ("analysis.band_hz", 1e-3),
    "gate_s": ("analysis.gate_s", 1e-3),
    "thickness_mm": ("plate.thickness_mm", 0.01),
    "longitudinal_m_per_s": ("plate.material.longitudinal_m_per_s", 0.03),
    "shear_m_per_s": ("plate.material.shear_m_per_s", 0.01),
}
_LENGTH_MARGIN = 0.15


class Preprocessing(Schema):
    """As the model file holds it. The layout places the paths of a recording that gives no ends."""

    inputs: InputSettings
    layout: tuple[Sweep, ...]

    @classmethod
    def of(cls, station: PlateStation, view: View) -> "Preprocessing":
        plate, band_hz = station.plate, station.analysis.band_hz
        a1 = LambMode("A1", plate.material, plate.thickness_mm)
        if not band_suits(a1, band_hz):
            low_hz, high_hz = proposed_band_hz(a1)
            raise BadInput(
                f"{station.file}: `analysis.band_hz` does not suit this plate, whose A1 mode "
                f"starts at {a1.cutoff_hz:.0f} Hz; use [{low_hz:.0f}, {high_hz:.0f}], and see "
                f"`toneburst dispersion {station.file}`"
            )
        settings = InputSettings(
            sample_rate_hz=station.acquisition.sample_rate_hz,
            band_hz=band_hz,
            gate_s=station.analysis.gate_s,
            material=plate.material,
            thickness_mm=plate.thickness_mm,
            lengths_mm=station.lengths_mm,
            view=view,
        )
        return cls(inputs=settings, layout=station.layout)


class PathReader:
    """Turns waveforms into what the calibration and the network take."""

    def __init__(self, preprocessing: Preprocessing) -> None:
        self.inputs = PlateInputs(preprocessing.inputs)
        self._paths = paths_of(preprocessing.layout)

    def check(self, target: Target, time: TimeBase) -> None:
        """Raises ValueError, with the remedy, for a path that could not be judged."""
        settings, length_mm = self.inputs.settings, math.dist(*ends_of(target, self._paths))
        if not math.isclose(time.sample_rate_hz, settings.sample_rate_hz, rel_tol=1e-5):
            raise ValueError(
                f"it is sampled at {time.sample_rate_hz:g} Hz, but the model is made for "
                f"{settings.sample_rate_hz:g} Hz; set acquisition.sample_rate_hz to match and "
                "train a model"
            )
        shortest_mm, longest_mm = settings.lengths_mm
        if not shortest_mm * (1 - _LENGTH_MARGIN) <= length_mm <= longest_mm * (1 + _LENGTH_MARGIN):
            raise ValueError(
                f"it is {length_mm:.0f} mm long, but the model is made for {shortest_mm:.0f} to "
                f"{longest_mm:.0f} mm; describe these paths in `layout` and train a model"
            )
        opens_s, closes_s = self.inputs.gate_s(length_mm)
        if opens_s < time.t0_s or closes_s > time.end_s:
            raise ValueError(
                f"its A1 gate runs from {opens_s * 1e6:.0f} to {closes_s * 1e6:.0f} us, but "
                f"the record from {time.t0_s * 1e6:.0f} to {time.end_s * 1e6:.0f} "
                "us; record more samples, or check the time origin"
            )

    def checked_traces(self, waveforms: Sequence[Waveform]) -> Traces:
        """For a recording that no plan has checked."""
        for waveform in waveforms:
            try:
                self.check(waveform.target, waveform.time)
            except ValueError as error:
                raise BadInput(f"the recording's path {waveform.target.path}: {error}") from None
        return self.traces(waveforms)

    def traces(self, waveforms: Sequence[Waveform]) -> Traces:
        ends_mm = as_places([ends_of(it.target, self._paths) for it in waveforms])
        return Traces([it.volts for it in waveforms], [it.time for it in waveforms], ends_mm)

    def calibrate(self, traces: Traces, spectra: Complexes) -> Calibration | None:
        if len(traces.volts) < FEWEST_PATHS:
            return None
        return calibrate(self.inputs, spectra, traces.lengths_mm)

    def scan_inputs(self, waveforms: Sequence[Waveform]) -> Floats:
        """The network's inputs for the good waveforms of one recorded scan."""
        traces = self.checked_traces(waveforms)
        spectra = self.inputs.spectra(traces)
        calibration = self.calibrate(traces, spectra)
        if not (calibration and calibration.fits):
            raise BadInput(
                f"a scan in the recording has fewer than {FEWEST_PATHS} good paths, or does not "
                "fit the model's plate; give whole scans, and check the plate's thickness, "
                "material and time origin"
            )
        return network_inputs(self.inputs, traces, spectra, calibration)


class PlateModel(PathReader):
    def __init__(self, model: Model, preprocessing: Preprocessing | None = None) -> None:
        super().__init__(preprocessing or Preprocessing.model_validate(model.card.preprocessing))
        self.sha256 = model.sha256
        self._model = model

    @cached_property
    def network(self) -> "MlIsta":
        """Importing torch takes a second, which neither a refusal nor a replay need wait for."""
        from ....models.networks.classifier import load_weights
        from ....models.networks.mlista import Architecture, MlIsta

        network = MlIsta(Architecture.model_validate(self._model.card.architecture))
        load_weights(network, self._model.weights)
        return network

    def log_odds(self, signals: Floats) -> Floats:
        """That each path is damaged."""
        from ....models.networks.classifier import class_scores

        return np.asarray(np.diff(class_scores(self.network, signals))[:, 0], float)


def model_for(station: PlateStation) -> PlateModel:
    """Refuses a station outside the model's range."""
    given = Preprocessing.of(station, "compensated")
    file = station.analysis.model or SHIPPED / "plate.safetensors"
    model = read_model(file, station.kind)
    made_for = Preprocessing.model_validate(model.card.preprocessing).inputs
    have, need = (
        values | values["material"]
        for values in (it.model_dump(mode="json") for it in (given.inputs, made_for))
    )
    for name, (key, tolerance) in _MUST_MATCH.items():
        if not np.allclose(have[name], need[name], rtol=tolerance, atol=0):
            raise BadInput(
                f"{station.file}: `{key}` is {have[name]}, but the model {file} was made for "
                f"{need[name]}; run `toneburst train {station.file} --out MODEL` and name that "
                "file in `analysis.model`"
            )
    # The station's own plate, so that the fitted thickness is true for its velocities.
    inputs = made_for.model_copy(update={"material": station.plate.material})
    return PlateModel(model, given.model_copy(update={"inputs": inputs}))


def is_good(waveform: Waveform) -> bool:
    return not waveform.quality.fault
