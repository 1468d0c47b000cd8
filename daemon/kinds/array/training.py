"""Trains an array's model on simulated plates like the station's, and on any labelled scans."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from pydantic import Field, PositiveFloat, PositiveInt

from ....models.diagnosis.array.echoes import Echoes
from ....models.diagnosis.array.regions import region_architecture, region_input
from ....models.errors import BadInput
from ....models.networks.classifier import checked_device, fit, probabilities, weights_of
from ....models.networks.files import Model, ModelCard
from ....models.networks.mlista import MlIsta
from ....models.schema import Floats, Point, Schema
from ....models.specimens.composite_truth import CompositeTruth, Delamination
from .. import TrainingRequest
from ..choices import chosen_architecture, parse_options
from .evaluation import PRISTINE, echoes_of
from .scans import ScanReader
from .simulation import averaged_scan, specimen
from .station import ArrayStation

_SPARSE = {"lw-csc": True, "cnn": False}
_HELD_OUT = 0.1
_LOST_TRANSDUCER_RATE = 0.15

Example = tuple[Floats, int]


class Options(Schema):
    plates: int = Field(400, ge=2, le=20_000)
    """Each is simulated with one damage in every region."""
    epochs: PositiveInt = 8
    unfoldings: int = Field(2, ge=0, le=8)
    """The CNN has none."""
    learning_rate: PositiveFloat = 5e-3


def train(
    station: ArrayStation, request: TrainingRequest, sites_mm: Sequence[Sequence[Point]] = ()
) -> Model:
    """Damage is simulated anywhere in each region, or only at that region's `sites_mm`."""
    if not station.array.regions:
        raise BadInput(f"{station.file}: has no `array.regions`, so it needs no model")
    sparse = chosen_architecture(_SPARSE, request.architecture)
    options, layout = parse_options(Options, request.options), station.layout
    checked_device(request.device)
    reader, rng = ScanReader(layout), np.random.default_rng(request.seed)
    try:
        reader.check(station.acquisition.time)
    except ValueError as error:
        raise BadInput(f"{station.file}: `acquisition`: {error}") from None
    recorded = _recorded(reader, request)

    plates = [
        _simulated(station, reader, sites_mm, rng)
        for _ in request.track(range(options.plates), "Simulating plates")
    ]
    held_out = math.ceil(_HELD_OUT * len(plates))
    unseen, examples = (
        [it for plate in part for it in plate] for part in (plates[:held_out], plates[held_out:])
    )
    trained_on = f"{len(plates) - held_out} simulated plates"
    if recorded:
        # However few they are, the real plate's scans weigh half as much as the simulated ones.
        copies = max(len(examples) // (2 * len(recorded)), 1)
        examples += [(_input(reader, it, rng), region) for it, region in recorded * copies]
        trained_on += f" and {len(recorded)} recorded scans"

    torch.manual_seed(request.seed)
    architecture = region_architecture(layout, reader.finder, options.unfoldings * sparse, sparse)
    network = MlIsta(architecture)
    inputs, classes = map(np.array, zip(*examples, strict=True))
    rate = options.learning_rate
    fit(network, inputs, classes, options.epochs, request.track, 32, rate, device=request.device)

    inputs, classes = map(np.array, zip(*unseen, strict=True))
    right = probabilities(network, inputs).argmax(axis=1) == classes
    card = ModelCard(
        kind=station.kind,
        labels=tuple(layout.regions_mm),
        architecture=architecture.model_dump(mode="json"),
        preprocessing=layout.model_dump(mode="json"),
        trained_on=f"{trained_on}; scores are on {held_out} other simulated plates",
        seed=request.seed,
        scores={"accuracy": right.mean()},
    )
    return Model(card, weights_of(network))


def random_plate(rng: np.random.Generator) -> CompositeTruth:
    """A healthy one, as far from the station file's as a real one may be."""
    return CompositeTruth(
        temperature_c=rng.uniform(5, 35),
        speed=rng.uniform(0.9, 1.1),
        anisotropy=rng.uniform(0, 0.15),
        fibre_angle_deg=rng.uniform(0, 180),
        damping_db_per_m=rng.uniform(5, 18),
        edge_reflection=rng.uniform(0.3, 0.95),
        s0_share=rng.uniform(0.01, 0.08),
        bonding_seed=int(rng.integers(1 << 31)),
    )


def _recorded(reader: ScanReader, request: TrainingRequest) -> list[tuple[Echoes, int]]:
    if not request.examples:
        return []
    regions, recorded = list(reader.layout.regions_mm), []
    for scan, echoes in zip(request.examples, echoes_of(reader, request.examples), strict=True):
        if not (labels := {it for it in scan.labels if it and it != PRISTINE}):
            continue
        place = scan.recorded.traces[0].place
        if len(labels) > 1 or not labels <= set(regions):
            raise BadInput(
                f"{place}: this scan is labelled {', '.join(sorted(labels))}; label it {PRISTINE}, "
                f"or with one of {', '.join(regions)}"
            )
        if echoes is None:
            raise BadInput(f"{place}: this scan has too few good paths to train on; remove it")
        recorded.append((echoes, regions.index(labels.pop())))
    return recorded


def _simulated(
    station: ArrayStation,
    reader: ScanReader,
    sites_mm: Sequence[Sequence[Point]],
    rng: np.random.Generator,
) -> list[Example]:
    layout, time, truth = station.layout, station.acquisition.time, random_plate(rng)
    later = truth.model_copy(update={"temperature_c": truth.temperature_c + rng.uniform(-15, 15)})
    before, plate = (specimen(layout, it, time) for it in (truth, later))
    baseline = averaged_scan(station, before, before.healthy(layout.pairs), rng)
    healthy, undamaged = reader.finder.spectra.of(baseline, time), plate.healthy(layout.pairs)
    examples = []
    for region, centre_mm in enumerate(layout.regions_mm.values()):
        off_mm = layout.region_radius_mm * rng.random() ** 0.5 * np.exp(2j * np.pi * rng.random())
        at_mm = np.clip(
            np.add(centre_mm, (off_mm.real, off_mm.imag)),
            1,
            np.subtract(layout.laminate.size_mm, 1),
        )
        x_mm, y_mm = rng.choice(sites_mm[region]) if sites_mm else at_mm
        damage = Delamination(
            x_mm=x_mm, y_mm=y_mm, diameter_mm=rng.uniform(6, 20), slowing=rng.uniform(0.15, 0.35)
        )
        volts = averaged_scan(
            station, plate, undamaged + plate.scattered(layout.pairs, damage), rng
        )
        echoes = reader.finder.find(reader.finder.spectra.of(volts, time), healthy)
        examples.append((_input(reader, echoes, rng), region))
    return examples


def _input(reader: ScanReader, echoes: Echoes, rng: np.random.Generator) -> Floats:
    """Now and then without one transducer's paths, as after a failure."""
    if rng.random() < _LOST_TRANSDUCER_RATE:
        lost = rng.choice(reader.layout.incidence, axis=1)
        echoes = replace(echoes, traces=echoes.traces * ~lost[:, None])
    return region_input(echoes)
