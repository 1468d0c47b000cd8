"""Trains a plate's model on simulated plates like the station's, so that it needs no labels."""

import math

import numpy as np
import torch
from numpy.typing import NDArray

from ....models.diagnosis.plate.inputs import INPUT_SAMPLES, PlateInputs
from ....models.networks.classifier import fit, probabilities, weights_of
from ....models.networks.files import Model, ModelCard
from ....models.networks.mlista import Architecture, Layer, MlIsta
from ....models.schema import Floats
from ....models.specimens.plate import PlateSpecimen
from ....models.specimens.plate_truth import PlateTruth, Thinning
from .. import TrainingRequest
from .model import LABELS, inputs_for
from .station import PlateStation

_PLATES = 160
_PATHS_PER_PLATE = 160
_HELD_OUT = 0.1
_EPOCHS = 12


def train(station: PlateStation, request: TrainingRequest) -> Model:
    seed, track = request.seed, request.track
    inputs = inputs_for(station)
    rng = np.random.default_rng(seed)
    plates = [_examples(station, inputs, rng) for _ in track(range(_PLATES), "Simulating plates")]
    held_out = round(_HELD_OUT * _PLATES)
    test_pulses, test_classes = map(np.concatenate, zip(*plates[:held_out], strict=True))
    pulses, classes = map(np.concatenate, zip(*plates[held_out:], strict=True))

    torch.manual_seed(seed)
    low, high = inputs.frequency_hz[[0, -1]] / inputs.input_rate_hz
    architecture = Architecture(
        samples=INPUT_SAMPLES,
        classes=len(LABELS),
        layers=(
            Layer(kernels=16, size=28, stride=2),
            Layer(kernels=16, size=8, stride=2),
            Layer(kernels=16, size=4),
        ),
        toneburst_band=(low, high),
    )
    network = MlIsta(architecture)
    fit(network, pulses, classes, _EPOCHS, track)

    right = probabilities(network, test_pulses).argmax(axis=1) == test_classes
    card = ModelCard(
        kind=station.kind,
        labels=LABELS,
        architecture=architecture.model_dump(mode="json"),
        preprocessing=inputs.settings.model_dump(mode="json"),
        trained_on=f"{_PLATES - held_out} simulated plates; scores are on {held_out} others",
        seed=seed,
        scores={"accuracy": right.mean(), "damaged_recall": right[test_classes == 1].mean()},
    )
    return Model(card, weights_of(network))


def _examples(
    station: PlateStation, inputs: PlateInputs, rng: np.random.Generator
) -> tuple[Floats, NDArray[np.integer]]:
    """The inputs and classes of some paths across one random plate."""
    plate, time, truth = station.plate, station.acquisition.time, _random_plate(station, rng)
    low_hz, high_hz = station.analysis.band_hz
    passed_hz = (low_hz - (high_hz - low_hz) / 2, high_hz + (high_hz - low_hz) / 2)
    specimen = PlateSpecimen(
        plate.material, plate.thickness_mm, plate.size_mm, truth, time, passed_hz
    )
    every_path = list(station.paths.values())
    paths = [every_path[index] for index in rng.permutation(len(every_path))[:_PATHS_PER_PLATE]]
    lengths_mm = [math.dist(*path) for path in paths]
    traces = np.array([specimen.trace(laser_mm, probe_mm, rng) for laser_mm, probe_mm in paths])
    traces += _log_uniform(rng, 0.002, 0.04) * rng.standard_normal(traces.shape, np.float32)

    spectra = np.array(
        [inputs.spectrum(trace, time, mm) for trace, mm in zip(traces, lengths_mm, strict=True)]
    )
    pulses = inputs.pulses(spectra, lengths_mm, inputs.calibrate(spectra, lengths_mm))
    crossed = [any(damage.crossed_by(*path) for damage in truth.damages) for path in paths]
    return pulses, np.array(crossed, np.int64)


def _random_plate(station: PlateStation, rng: np.random.Generator) -> PlateTruth:
    thickness_mm = station.plate.thickness_mm
    ends_mm = sorted({end for path in station.paths.values() for end in path})
    low_mm, high_mm = np.min(ends_mm, axis=0), np.max(ends_mm, axis=0)
    damages: list[Thinning] = []
    wanted = rng.choice([0, 1, 2], p=[0.1, 0.7, 0.2])
    while len(damages) < wanted:
        x_mm, y_mm = rng.uniform(low_mm, high_mm)
        damage = Thinning(
            x_mm=x_mm,
            y_mm=y_mm,
            diameter_mm=rng.uniform(0.07, 0.22) * (high_mm - low_mm).max(),
            depth_mm=_log_uniform(rng, 0.015, 0.25) * thickness_mm,
        )
        if not any(map(damage.covers, ends_mm)):
            damages.append(damage)
    return PlateTruth(
        damages=tuple(damages),
        thickness_mm=thickness_mm * rng.uniform(0.975, 1.025),
        temperature_c=rng.uniform(0, 40),
        edge_reflection=rng.uniform(0, 0.25),
        placement_error_mm=rng.uniform(0.05, 0.2) * thickness_mm,
        probe_phase_rad=rng.uniform(-np.pi, np.pi),
    )


def _log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return math.exp(rng.uniform(math.log(low), math.log(high)))
