"""Labelled windows to train on: simulated, recorded, or cut from traces that someone labelled."""

from collections.abc import Iterator, Sequence
from typing import get_args

import numpy as np
from numpy.typing import NDArray

from ....models.diagnosis.pipe.windows import WindowSettings, varied
from ....models.errors import BadInput
from ....models.networks.classifier import Track
from ....models.physics.steering import SIGNS
from ....models.schema import Floats
from ....models.specimens.pipe_random import random_echo
from ....models.specimens.pipe_truth import Shape
from ...recordings.examples import LabelledScan
from ...records import UNKNOWN
from .evaluation import window_of
from .shots import sorted_shots
from .station import PipeStation

NO_DAMAGE = "no_damage"
SHAPES: dict[str, Shape | None] = {NO_DAMAGE: None, **{it: it for it in get_args(Shape)}}

# With fewer recorded windows than this, a class is made up with simulated ones.
_ENOUGH_WINDOWS = 40

Windows = dict[str, Floats]
"""By label, as (window, sample)."""


def recorded_windows(station: PipeStation, scans: Sequence[LabelledScan]) -> Windows:
    found: dict[str, list[Floats]] = {}
    for scan in scans:
        for label, window in (*_cut_already(station, scan), *_cut_here(station, scan)):
            found.setdefault(label, []).append(window)
    found.pop(UNKNOWN, None)
    if scans and not found:
        raise BadInput(
            "the recordings have nothing to learn from; label a window, or a trace that holds an "
            "undeclared echo at the main frequency"
        )
    return {label: np.array(found[label]) for label in sorted(found)}


def _cut_already(station: PipeStation, scan: LabelledScan) -> Iterator[tuple[str, Floats]]:
    settings = station.window_settings()
    for waveform, label in zip(scan.waveforms, scan.labels, strict=True):
        if label and waveform.target.path.lower() not in SIGNS and not waveform.quality.fault:
            yield label, window_of(waveform, settings)


def _cut_here(station: PipeStation, scan: LabelledScan) -> Iterator[tuple[str, Floats]]:
    """A whole trace's label is that of its strongest undeclared echo; `no_damage`, of them all."""
    waveforms = [
        it.model_copy(update={"target": station.complete(it.target)}) for it in scan.waveforms
    ]
    shots = sorted_shots(station, waveforms).get(station.excitation.frequency_hz)
    if shots is None or not shots.members or not (found := shots.survey()).scaled:
        return
    for direction, places in shots.members.items():
        if label := next((scan.labels[place] for place in places if scan.labels[place]), None):
            echoes = [it for it in found.sides[direction].echoes if not it.known]
            echoes.sort(key=lambda it: -it.reflection)
            yield from ((label, it.window) for it in echoes[: None if label == NO_DAMAGE else 1])


def labels_for(recorded: Windows) -> tuple[str, ...]:
    """Recordings that can stand by themselves set the labels; a few windows only add to them."""
    ample = len(recorded) > 1 and all(len(it) >= _ENOUGH_WINDOWS / 2 for it in recorded.values())
    return tuple(recorded if ample else SHAPES | recorded)


def simulated_windows(
    labels: Sequence[str],
    each: int,
    settings: WindowSettings,
    rng: np.random.Generator,
    track: Track,
) -> Windows:
    shot = (settings.pipe, settings.frequency_hz, settings.cycles, settings.time, rng)
    return {
        label: np.array([random_echo(SHAPES[label], *shot) for _ in range(each)])
        for label in track([it for it in labels if it in SHAPES and each], "Simulating echoes")
    }


def multiplied(
    recorded: Windows, simulated: Windows, each: int, rng: np.random.Generator
) -> Windows:
    """Many variations of a few recorded windows, the same number for every class."""

    def drawn(label: str, count: int) -> Floats:
        return varied(rng.choice(recorded[label], count), rng)

    windows = dict(simulated)
    for label, own in recorded.items():
        count = round(each * min(1, len(own) / _ENOUGH_WINDOWS)) if label in simulated else each
        made = drawn(label, count := max(count, 1))
        if label == "corrosion":
            # Two rough patches that overlap are another rough patch.
            mix_rad = rng.uniform(0, np.pi / 2, (count, 1)) * (rng.uniform(size=(count, 1)) < 0.7)
            made = np.cos(mix_rad) * made + np.sin(mix_rad) * drawn(label, count)
        if NO_DAMAGE in recorded:
            made = made + rng.uniform(0, 0.8, (count, 1)) * drawn(NO_DAMAGE, count)
        windows[label] = np.concatenate([made, simulated.get(label, made)[: each - count]])
    return {label: it[:each] for label, it in windows.items()}


def as_inputs(
    windows: Windows, labels: Sequence[str], settings: WindowSettings
) -> tuple[Floats, NDArray[np.integer]]:
    inputs = np.concatenate([settings.network_inputs(it) for it in windows.values()])
    classes = np.repeat([labels.index(it) for it in windows], [len(it) for it in windows.values()])
    return inputs, classes.astype(np.int64)
