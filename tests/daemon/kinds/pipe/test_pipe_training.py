import numpy as np
import pytest
from pipe_scans import defect, pipe, shoot

from toneburst.daemon import kinds
from toneburst.daemon.recordings.examples import LabelledScan, labelled_scans
from toneburst.models.errors import BadInput
from toneburst.models.networks.files import SHIPPED, read_model

QUICK = {"windows": "300", "epochs": "6"}


def train(station, architecture=None, options=QUICK, examples=()):
    request = kinds.TrainingRequest(1, lambda it, _: it, architecture, options, examples=examples)
    return kinds.train(station, request)


def accuracy(model, scans):
    return np.mean(np.array(kinds.classify(model, scans)[0]) == scans[0].labels)


def test_a_model_from_simulation_names_echoes_at_another_frequency(tmp_path):
    station = pipe(defect("dent", 1.0, 9) | {"length_mm": 65}, excitation__frequency_hz=80e3)
    model = train(station)
    assert model.sha256 == train(station).sha256
    (tmp_path / "model").write_bytes(model.to_bytes())
    analysis = kinds.analysis_for(station.with_model(tmp_path / "model"))
    assert analysis.conclude(shoot(station), None).findings.indications[-1].label == "dent"


def test_the_default_beats_the_papers_network_on_recorded_windows(shared):
    known, unseen = (labelled_scans(shared / "pipe-echoes/snr20" / it) for it in ("train", "test"))
    default = train(pipe(), options={"windows": "600"}, examples=known)
    paper = train(pipe(), "mlp", {"activation": "tanh", "width": "20", "epochs": "600"}, known)
    assert default.card.labels == ("corrosion", "dent", "groove", "no_damage", "pipe_end")
    assert paper.card.architecture == {"widths": [100, 20, 20, 5], "activation": "tanh"}
    assert 0.6 < accuracy(paper, unseen) < 0.92 < accuracy(default, unseen)


def test_a_label_on_a_whole_trace_teaches_its_strongest_undeclared_echo(tmp_path):
    station = pipe(defect("dent", 1.0, 9) | {"length_mm": 70})
    waveforms = shoot(station)
    model = train(station, examples=[LabelledScan(None, waveforms, ["clamp", "clamp", None, None])])
    assert {"clamp", "weld", "corrosion"} < set(model.card.labels)
    (tmp_path / "model").write_bytes(model.to_bytes())
    analysis = kinds.analysis_for(station.with_model(tmp_path / "model"))
    assert analysis.conclude(shoot(station, seed=5), None).findings.indications[-1].label == "clamp"


@pytest.mark.parametrize(
    ("architecture", "options", "message"),
    [
        ("cnn", {}, "envelope, mlp"),
        ("mlp", {"activation": "sigmoid"}, "activation"),
        (None, {"regularisation": "1"}, "regularisation"),
    ],
)
def test_what_is_not_understood_is_refused(architecture, options, message):
    with pytest.raises(BadInput, match=message):
        train(pipe(), architecture, options)


def test_a_whole_trace_is_not_evaluated_as_a_window():
    scan = LabelledScan(None, shoot(pipe()), ["no_damage"] * 4)
    with pytest.raises(BadInput, match=r"path forward: .* periods"):
        kinds.classify(read_model(SHIPPED / "pipe.safetensors"), [scan])
