"""Trains a pipe's model on simulated echoes, and on any labelled windows."""

from typing import Literal, get_args

import numpy as np
import torch
from numpy.typing import NDArray
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt, ValidationError
from torch import nn

from ....models.diagnosis.pipe.windows import WindowSettings, varied
from ....models.errors import BadInput
from ....models.networks.classifier import checked_device, fit, probabilities, weights_of
from ....models.networks.files import Model, ModelCard
from ....models.networks.mlp import Activation, Perceptron, fit_whole_batches
from ....models.schema import Floats, Schema
from ....models.specimens.pipe_random import random_echo
from ....models.specimens.pipe_truth import Shape
from ...records import UNKNOWN
from .. import TrainingRequest
from .evaluation import window_of
from .station import PipeStation

NO_DAMAGE = "no_damage"
_SIMULATED_LABELS: tuple[str, ...] = (NO_DAMAGE, *get_args(Shape))
_FEWEST_WINDOWS = 5
_TEST_WINDOWS = 200

Examples = tuple[Floats, NDArray[np.integer]]


class _Network(Schema):
    layers: int = Field(2, ge=1, le=8)
    """Hidden ones."""
    activation: Activation = "relu"
    learning_rate: PositiveFloat = 3e-3


class EnvelopeOptions(_Network):
    """A perceptron on the echo's aligned envelope, phase drift and spectrum."""

    inputs: Literal["envelope"] = "envelope"
    width: int = Field(96, ge=1, le=4096)
    epochs: PositiveInt = 8
    simulated: int = Field(4000, ge=0, le=100_000)
    """Windows of each class."""
    copies: int = Field(60, ge=1, le=1000)
    """How many varied copies are made of each recorded window."""


class PaperOptions(_Network):
    """The pipe paper's perceptron, on the raw samples."""

    inputs: Literal["samples"] = "samples"
    width: int = Field(32, ge=1, le=4096)
    epochs: PositiveInt = 3000
    """At most."""
    simulated: int = Field(500, ge=1, le=100_000)
    """Windows of each class, if there is no recording."""
    regularisation: NonNegativeFloat = 1e-5
    target_loss: NonNegativeFloat = 5e-3


_ARCHITECTURES: dict[str, type[EnvelopeOptions | PaperOptions]] = {
    "envelope": EnvelopeOptions,
    "mlp": PaperOptions,
}


def train(station: PipeStation, request: TrainingRequest) -> Model:
    options, device = _options(request), checked_device(request.device)
    settings = station.window_settings().model_copy(update={"inputs": options.inputs})
    rng = np.random.default_rng(request.seed)
    labels, recorded = _recorded(request, settings)

    sets, sources = [], []
    if recorded and isinstance(options, PaperOptions):
        sets.append(recorded)
    elif options.simulated:
        sets.append(_simulated(labels, options.simulated, settings, rng, request))
        sources.append(f"{len(sets[0][1])} simulated echoes")
    if recorded:
        sources.append(f"{len(recorded[1])} recorded windows")
        if isinstance(options, EnvelopeOptions):
            sets += [(varied(recorded[0], rng), recorded[1]) for _ in range(options.copies)]
    if not sets:
        raise BadInput("--set simulated=0 leaves nothing to train on; name a recording too")
    inputs = np.concatenate([settings.network_inputs(windows) for windows, _ in sets])
    classes = np.concatenate([it for _, it in sets])

    torch.manual_seed(request.seed)
    widths = (inputs.shape[1], *[options.width] * options.layers, len(labels))
    architecture = Perceptron(widths=widths, activation=options.activation)
    network = architecture.build()
    scores: dict[str, float] = {}
    if isinstance(options, PaperOptions):
        scores["epochs"], scores["loss"] = fit_whole_batches(
            network,
            inputs,
            classes,
            request.track,
            most_epochs=options.epochs,
            learning_rate=options.learning_rate,
            regularisation=options.regularisation,
            target_loss=options.target_loss,
            device=device,
        )
    else:
        rate = options.learning_rate
        fit(network, inputs, classes, options.epochs, request.track, 128, rate, device=str(device))

    if recorded:
        scores["training_accuracy"] = _accuracy(network, settings, recorded)
    else:
        unseen = _simulated(labels, _TEST_WINDOWS, settings, rng, request)
        scores["simulated_test_accuracy"] = _accuracy(network, settings, unseen)
    card = ModelCard(
        kind=station.kind,
        labels=labels,
        architecture=architecture.model_dump(mode="json"),
        preprocessing=settings.model_dump(mode="json"),
        trained_on=" and ".join(sources),
        seed=request.seed,
        scores=scores,
    )
    return Model(card, weights_of(network))


def _options(request: TrainingRequest) -> EnvelopeOptions | PaperOptions:
    name = request.architecture or "envelope"
    if name not in _ARCHITECTURES:
        raise BadInput(f"--arch {name}: a pipe has {' and '.join(_ARCHITECTURES)}")
    try:
        return _ARCHITECTURES[name].model_validate(request.options or {})
    except ValidationError as error:
        problem = error.errors()[0]
        raise BadInput(
            f"--set {problem['loc'][0]}: {problem['msg']}; {name} has "
            + ", ".join(_ARCHITECTURES[name].model_fields)
        ) from None


def _recorded(
    request: TrainingRequest, settings: WindowSettings
) -> tuple[tuple[str, ...], Examples | None]:
    """With recordings, the model's labels are theirs."""
    pairs = [
        (window_of(waveform, settings), label)
        for scan in request.examples
        for waveform, label in zip(scan.waveforms, scan.labels, strict=True)
        if label and label != UNKNOWN and not waveform.quality.fault
    ]
    if not request.examples:
        return _SIMULATED_LABELS, None
    names = [label for _, label in pairs]
    labels = tuple(sorted(set(names)))
    if len(labels) < 2 or min(map(names.count, labels)) < _FEWEST_WINDOWS:
        counts = ", ".join(f"{names.count(it)} {it}" for it in labels) or "no usable window"
        raise BadInput(
            f"the recordings have {counts}; give at least {_FEWEST_WINDOWS} windows each of two "
            "labels or more, and check the labels' spelling"
        )
    return labels, (np.array([it for it, _ in pairs]), np.array([labels.index(it) for it in names]))


def _simulated(
    labels: tuple[str, ...],
    each: int,
    settings: WindowSettings,
    rng: np.random.Generator,
    request: TrainingRequest,
) -> Examples:
    shapes: dict[str, Shape | None] = {NO_DAMAGE: None, **{it: it for it in get_args(Shape)}}
    classes = np.repeat([n for n, label in enumerate(labels) if label in shapes], each)
    pipe, time = settings.pipe, settings.time
    windows = [
        random_echo(shapes[labels[n]], pipe, settings.frequency_hz, settings.cycles, time, rng)
        for n in request.track(classes.tolist(), "Simulating echoes")
    ]
    return np.reshape(windows, (-1, time.samples)), classes.astype(np.int64)


def _accuracy(network: nn.Module, settings: WindowSettings, examples: Examples) -> float:
    answers = probabilities(network, settings.network_inputs(examples[0])).argmax(axis=1)
    return float(np.mean(answers == examples[1]))
