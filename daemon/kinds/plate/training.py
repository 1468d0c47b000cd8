"""Trains a plate's model. The default one learns from simulated plates, so it needs no labels."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray

from ....models.diagnosis.plate.calibration import FEWEST_PATHS, calibrate
from ....models.diagnosis.plate.views import network_inputs
from ....models.errors import BadInput
from ....models.networks.classifier import Track, checked_device, fit, probabilities, weights_of
from ....models.networks.confidence import calibration_error, temper
from ....models.networks.files import Model, ModelCard
from ....models.networks.mlista import MlIsta
from ....models.schema import Floats
from ...recordings.examples import LabelledScan
from ...records import Target
from .. import TrainingRequest
from ..choices import chosen_architecture, parse_options
from .architectures import DESIGNS, Options
from .model import LABELS, PathReader, Preprocessing, is_good, model_for
from .random_plates import log_uniform, random_plate, simulated_traces
from .station import PlateStation

Examples = tuple[Floats, NDArray[np.integer]]

_PATHS_PER_PLATE = 110
_HELD_OUT = 0.1
_PLATES_TO_REMEMBER = 60
_MOST_REPEATS = 10
# Epochs, batch size and learning rate.
_ON_SIMULATION, _FINE_TUNING, _ON_RECORDINGS = (14, 128, 6e-3), (5, 64, 5e-4), (12, 8, 3e-3)
_PAPER = (12, 3, 1e-5)


def train(station: PlateStation, request: TrainingRequest) -> Model:
    design = chosen_architecture(DESIGNS, request.architecture)
    options = parse_options(Options, request.options)
    checked_device(request.device)
    preprocessing = Preprocessing.of(station, design.view)
    reader = _reader(station, preprocessing)
    recorded = recorded_examples(reader, request.examples) if request.examples else None
    torch.manual_seed(request.seed)
    network = MlIsta(design.architecture(reader.inputs, options))
    if options.start:
        network = _started(station, options, network, recorded)

    if recorded and design.view != "compensated":
        fit_to(network, recorded, options, request)
        trained_on = f"{len(recorded[1])} recorded paths; scores are on those same paths"
        scored = recorded
    else:
        scored, trained_on = _on_simulation(station, reader, network, recorded, options, request)
    chances = probabilities(network, scored[0])
    right = chances.argmax(axis=1) == scored[1]
    scores = {"accuracy": right.mean(), "calibration_error": calibration_error(chances, scored[1])}
    if scored[1].any():
        scores["damaged_recall"] = right[scored[1] == 1].mean()
    card = ModelCard(
        kind=station.kind,
        labels=LABELS,
        architecture=network.architecture.model_dump(mode="json"),
        preprocessing=preprocessing.model_dump(mode="json"),
        trained_on=trained_on,
        seed=request.seed,
        scores=scores,
    )
    return Model(card, weights_of(network))


def fit_to(
    network: MlIsta,
    examples: Examples,
    options: Options,
    request: TrainingRequest,
    usual: tuple[int, int, float] = _ON_RECORDINGS,
) -> None:
    as_paper = options.optimiser == "paper"
    epochs, batch_size, learning_rate = _PAPER if as_paper else usual
    fit(
        network,
        *examples,
        options.epochs or epochs,
        request.track,
        options.batch_size or batch_size,
        options.learning_rate or learning_rate,
        "sgd" if as_paper else "adamw",
        request.device,
    )


def recorded_examples(reader: PathReader, scans: Sequence[LabelledScan]) -> Examples:
    """Paths without a label still help to calibrate their scan."""
    parts = []
    for scan in scans:
        if strange := set(scan.labels) - {*LABELS, None}:
            raise BadInput(
                f"the recording has the label `{min(map(str, strange))}`, but a plate's are "
                f"{' and '.join(LABELS)}; correct its manifest.csv"
            )
        good = [pair for pair in zip(scan.waveforms, scan.labels, strict=True) if is_good(pair[0])]
        signals = reader.scan_inputs([waveform for waveform, _ in good])
        classes = np.array([LABELS.index(label) if label else -1 for _, label in good])
        parts.append((signals[classes >= 0], classes[classes >= 0]))
    return _joined(parts)


def _on_simulation(
    station: PlateStation,
    reader: PathReader,
    network: MlIsta,
    recorded: Examples | None,
    options: Options,
    request: TrainingRequest,
) -> tuple[Examples, str]:
    """Gives examples that the network has not seen, and says what it has."""
    count = min(options.plates, _PLATES_TO_REMEMBER) if options.start else options.plates
    plates = _simulated(station, reader, count, request.seed, request.track)
    held_out = round(_HELD_OUT * count)
    test, tempering, plates = (
        plates[:held_out],
        plates[held_out : 2 * held_out],
        plates[2 * held_out :],
    )
    trained_on = f"{len(plates)} simulated plates"
    if not options.start:
        fit_to(network, _joined(plates), options, request, _ON_SIMULATION)
    if recorded:
        # Tuned on a few recorded damages alone, it would forget every other.
        remembered = _joined(plates[:_PLATES_TO_REMEMBER])
        repeats = np.clip(len(remembered[1]) // len(recorded[1]) // 2, 1, _MOST_REPEATS)
        fit_to(
            network, _joined([remembered, *[recorded] * repeats]), options, request, _FINE_TUNING
        )
        trained_on += f" and {len(recorded[1])} recorded paths"
    temper(network, network.head, *_joined(tempering))
    return _joined(test), f"{trained_on}; scores are on {held_out} other simulated plates"


def _simulated(
    station: PlateStation, reader: PathReader, count: int, seed: int, track: Track
) -> list[Examples]:
    inputs, every_path = reader.inputs, list(station.paths.values())
    plates: list[Examples] = []
    for number in track(range(count), "Simulating plates"):
        rng = np.random.default_rng([seed, number])
        paths = [every_path[index] for index in rng.permutation(len(every_path))[:_PATHS_PER_PLATE]]
        truth, noise_v = random_plate(station, rng), log_uniform(rng, 0.002, 0.04)
        traces, crossed = simulated_traces(station, truth, paths, noise_v, rng)
        spectra = inputs.spectra(traces)
        calibration = calibrate(inputs, spectra, traces.lengths_mm)
        plates.append(
            (network_inputs(inputs, traces, spectra, calibration), crossed.astype(np.int64))
        )
    return plates


def _reader(station: PlateStation, preprocessing: Preprocessing) -> PathReader:
    """Refuses a station that no model could serve."""
    reader = PathReader(preprocessing)
    if len(station.paths) < FEWEST_PATHS:
        raise BadInput(f"{station.file}: `layout` needs at least {FEWEST_PATHS} paths; add some")
    for path in station.paths:
        try:
            reader.check(Target(path=path), station.acquisition.time)
        except ValueError as error:
            raise BadInput(f"{station.file}: path {path}: {error}") from None
    return reader


def _started(
    station: PlateStation, options: Options, fresh: MlIsta, recorded: Examples | None
) -> MlIsta:
    network = model_for(station.with_model(options.start)).network
    # The tonebursts only start a network, and their band's last digits depend on the processor.
    given, wanted = (
        it.architecture.model_dump(exclude={"toneburst_band"}) for it in (network, fresh)
    )
    if not recorded or given != wanted:
        raise BadInput(
            f"--set start={options.start}: fine-tuning needs a labelled recording, and the --arch "
            "and settings that made that model"
        )
    return network


def _joined(parts: Sequence[Examples]) -> Examples:
    signals, classes = map(np.concatenate, zip(*parts, strict=True))
    return signals, classes
