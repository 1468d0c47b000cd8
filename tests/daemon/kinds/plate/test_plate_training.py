import json

import numpy as np
import pytest
from plates import command, scan_of, thinning

from helpers import small_plate, station_of
from toneburst.daemon import kinds
from toneburst.daemon.kinds.plate.architectures import DESIGNS
from toneburst.daemon.kinds.plate.model import PlateModel
from toneburst.daemon.recordings.examples import LabelledScan
from toneburst.models.errors import BadInput
from toneburst.models.networks.files import SHIPPED, read_model

STATION = station_of(small_plate(6))
MODEL = SHIPPED / "plate.safetensors"


def trained(station=STATION, architecture=None, examples=(), device="cpu", **options):
    typed = {key: str(value) for key, value in options.items()}
    request = kinds.TrainingRequest(3, lambda it, _: it, architecture, typed, device, examples)
    return kinds.train(station, request)


@pytest.fixture(scope="module")
def labelled():
    return LabelledScan(None, *scan_of(STATION, thinning(60, 70, 44, 0.08)))


@pytest.mark.parametrize("name", list(DESIGNS)[1:])
def test_each_of_the_papers_networks_learns_a_recording(name, labelled):
    epochs = 15 if "wavelet" in name else 6
    model = trained(architecture=name, examples=[labelled], epochs=epochs, batch_size=6)
    (answers,) = kinds.classify(model, [labelled])
    right = sum(map(str.__eq__, answers, labelled.labels))
    assert right / len(answers) == pytest.approx(model.card.scores["accuracy"])
    assert right > labelled.labels.count("pristine")


def test_the_papers_lw_csc_has_the_papers_layers(labelled):
    model = trained(architecture="lw-csc", examples=[labelled], optimiser="paper", epochs=1)
    shapes = [model.weights[f"dictionaries.{layer}"].shape for layer in range(3)]
    assert shapes == [(61, 1, 110), (16, 61, 8), (16, 16, 4)]
    assert model.weights["head.weight"].shape == (2, 16 * 342)


def test_a_few_corrected_labels_fine_tune_a_model(labelled):
    shipped = read_model(MODEL)
    (before,) = kinds.classify(shipped, [labelled])
    odds = PlateModel(shipped).log_odds(PlateModel(shipped).scan_inputs(labelled.waveforms))
    corrected = np.where(odds > 0, odds, np.inf).argmin()
    labels = ["pristine" if index == corrected else None for index in range(len(before))]
    sparse = LabelledScan(None, labelled.waveforms, labels)
    tuned = trained(examples=[sparse], start=MODEL, plates=10)
    (after,) = kinds.classify(tuned, [labelled])
    assert after[corrected] == "pristine"
    assert sum(map(str.__eq__, before, after)) > 0.85 * len(before)
    assert "1 recorded paths" in tuned.card.trained_on


def test_what_training_cannot_do_is_refused_at_once(labelled):
    dented = LabelledScan(None, labelled.waveforms, ["dent"] * len(labelled.labels))
    refusals = {
        "--arch resnet: .*lw-csc": {"architecture": "resnet"},
        "--set dropout: .*unfoldings": {"dropout": 0.5},
        "--set epochs": {"epochs": 0},
        "too short for 9 layers": {"architecture": "cnn-wavelet", "layers": 9},
        "--device abacus": {"device": "abacus"},
        "label `dent`": {"examples": [dented]},
        "needs a labelled recording": {"start": MODEL},
        "its A1 gate runs": {"station": station_of(small_plate(acquisition__samples=2000))},
    }
    for complaint, request in refusals.items():
        with pytest.raises(BadInput, match=complaint):
            trained(**request)


def test_evaluate_and_explain_read_a_recording(shared, tmp_path):
    recording = shared / "plate" / "paper-test"
    scores = json.loads(command("evaluate", MODEL, recording, "--json"))
    assert sum(scores["confusion"]["damaged"].values()) == 33
    assert scores["recall"]["damaged"] > 0.8
    command("explain", MODEL, recording, "--out", tmp_path / "code.png")
    assert (tmp_path / "code.png").stat().st_size > 10_000
    assert "no good path E9" in command(
        "explain", MODEL, recording, "--path", "E9", "--out", tmp_path / "x.png", status=2
    )
