"""Trains a pipe's model on simulated echoes, and then on any labelled recordings."""

from typing import ClassVar

import numpy as np
import torch
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from ....models.diagnosis.pipe.windows import Inputs
from ....models.networks.classifier import checked_device, fit, probabilities, weights_of
from ....models.networks.files import Model, ModelCard
from ....models.networks.mlp import Activation, Perceptron, fit_whole_batches
from ....models.schema import Schema
from .. import TrainingRequest
from ..choices import chosen_architecture, parse_options
from .examples import as_inputs, labels_for, multiplied, recorded_windows, simulated_windows
from .station import PipeStation

_TEST_WINDOWS = 200


class _Network(Schema):
    layers: int = Field(2, ge=1, le=8)
    """Hidden ones."""
    activation: Activation = "relu"
    learning_rate: PositiveFloat = 3e-3


class EnvelopeOptions(_Network):
    """A perceptron on the echo's aligned envelope, phase drift and spectrum."""

    inputs: ClassVar[Inputs] = "envelope"
    width: int = Field(96, ge=1, le=4096)
    epochs: PositiveInt = 10
    """Of simulated windows, and as many again of recorded ones."""
    windows: int = Field(3000, ge=1, le=100_000)
    """Of each class: simulated, and as many again varied from the recorded ones."""


class PaperOptions(_Network):
    """The pipe paper's perceptron, on the raw samples."""

    inputs: ClassVar[Inputs] = "samples"
    width: int = Field(32, ge=1, le=4096)
    epochs: PositiveInt = 3000
    """At most."""
    windows: int = Field(500, ge=1, le=100_000)
    """Simulated ones, for each class that the recordings lack."""
    regularisation: NonNegativeFloat = 1e-5
    target_loss: NonNegativeFloat = 5e-3


_ARCHITECTURES: dict[str, type[EnvelopeOptions | PaperOptions]] = {
    "envelope": EnvelopeOptions,
    "mlp": PaperOptions,
}


def train(station: PipeStation, request: TrainingRequest) -> Model:
    design, track = chosen_architecture(_ARCHITECTURES, request.architecture), request.track
    options = parse_options(design, request.options)
    device = checked_device(request.device)
    settings = station.window_settings().model_copy(update={"inputs": options.inputs})
    rng = np.random.default_rng(request.seed)
    recorded = recorded_windows(station, request.examples)
    labels = labels_for(recorded)
    to_simulate = [it for it in labels if design is EnvelopeOptions or it not in recorded]
    simulated = simulated_windows(to_simulate, options.windows, settings, rng, track)

    torch.manual_seed(request.seed)
    inputs = settings.network_inputs(np.zeros((1, settings.time.samples))).shape[1]
    widths = (inputs, *[options.width] * options.layers, len(labels))
    architecture = Perceptron(widths=widths, activation=options.activation)
    network = architecture.build()
    scores: dict[str, float] = {}
    if isinstance(options, PaperOptions):
        scores["epochs"], scores["loss"] = fit_whole_batches(
            network,
            *as_inputs(simulated | recorded, labels, settings),
            track,
            most_epochs=options.epochs,
            learning_rate=options.learning_rate,
            regularisation=options.regularisation,
            target_loss=options.target_loss,
            device=device,
        )
    else:
        varied = multiplied(recorded, simulated, options.windows, rng) if recorded else {}
        for windows in filter(None, (simulated, varied)):
            fit(
                network,
                *as_inputs(windows, labels, settings),
                options.epochs,
                track,
                learning_rate=options.learning_rate,
                device=request.device,
            )

    scored = recorded or simulated_windows(labels, _TEST_WINDOWS, settings, rng, track)
    given, classes = as_inputs(scored, labels, settings)
    right = probabilities(network, given).argmax(axis=1) == classes
    scores["training_accuracy" if recorded else "simulated_test_accuracy"] = right.mean()
    sources = {"simulated echoes": simulated, "recorded windows": recorded}
    card = ModelCard(
        kind=station.kind,
        labels=labels,
        architecture=architecture.model_dump(mode="json"),
        preprocessing=settings.model_dump(mode="json"),
        trained_on=" and ".join(
            f"{sum(map(len, it.values()))} {what}" for what, it in sources.items() if it
        ),
        seed=request.seed,
        scores=scores,
    )
    return Model(card, weights_of(network))
