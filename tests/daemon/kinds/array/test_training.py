import numpy as np
import pytest
from composite import array_station, write_open_guided_waves

from toneburst.daemon import kinds
from toneburst.daemon.recordings.examples import labelled_scans
from toneburst.models.errors import BadInput
from toneburst.models.networks.files import SHIPPED, read_model


def train(examples=(), architecture=None, **options):
    options = {"plates": "2", "epochs": "1"} | options
    request = kinds.TrainingRequest(0, lambda it, _: it, architecture, options, examples=examples)
    return kinds.train(array_station(), request)


@pytest.fixture(scope="module")
def scans(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recording")
    write_open_guided_waves(folder / "20180601T080000_baseline_1", seed=1)
    write_open_guided_waves(folder / "20180601T090000_baseline_2", seed=2, temperature_c=24)
    write_open_guided_waves(folder / "20180602T080000_D17", (130, 195), temperature_c=27)
    return labelled_scans(folder)


def test_a_recording_is_scored_against_its_own_healthy_scans(scans):
    answers = kinds.classify(read_model(SHIPPED / "array.safetensors"), scans)
    assert [set(it) for it in answers] == [{"pristine"}, {"pristine"}, {"region_5"}]
    with pytest.raises(BadInput, match="needs a healthy scan"):
        kinds.classify(read_model(SHIPPED / "array.safetensors"), scans[2:])


def test_a_recording_teaches_the_network(scans):
    """Even a label that the simulator contradicts."""
    scan = scans[2]
    relabelled = type(scan)(scan.recorded, scan.waveforms, ["region_2"] * len(scan.labels))
    model = train([*scans[:2], relabelled], epochs="25")
    assert "1 recorded scans" in model.card.trained_on
    assert set(kinds.classify(model, scans)[2]) == {"region_2"}

    unnamed = type(scan)(scan.recorded, scan.waveforms, ["damaged"] * len(scan.labels))
    with pytest.raises(BadInput, match="one of region_1"):
        train([scans[0], unnamed])


def test_a_seed_gives_one_model():
    first, again = (train(architecture="cnn") for _ in range(2))
    assert first.card.architecture["unfoldings"] == 0
    for name, weights in first.weights.items():
        np.testing.assert_array_equal(weights, again.weights[name])


@pytest.mark.parametrize("wrong", [{"architecture": "mlp"}, {"plates": "1"}, {"width": "3"}])
def test_a_wrong_option_is_refused(wrong):
    with pytest.raises(BadInput, match=r"lw-csc, cnn|plates, epochs"):
        train(**wrong)
