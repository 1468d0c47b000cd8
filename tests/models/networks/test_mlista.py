import runpy

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from helpers import ROOT
from toneburst.models.errors import BadInput
from toneburst.models.networks.classifier import (
    class_scores,
    fit,
    load_weights,
    probabilities,
    weights_of,
)
from toneburst.models.networks.files import Model, ModelCard, read_model
from toneburst.models.networks.mlista import Architecture, Layer, MlIsta

LAYERS = (Layer(kernels=6, size=25, stride=2), Layer(kernels=4, size=4))


def network(unfoldings=1):
    torch.manual_seed(0)
    shape = {"samples": 64, "classes": 2, "layers": LAYERS, "toneburst_band": (0.15, 0.25)}
    return MlIsta(Architecture(**shape, unfoldings=unfoldings))


literal = runpy.run_path(ROOT / "benchmarks" / "literal.py")
literal_ml_ista = literal["literal_ml_ista"]
layers = st.builds(
    Layer, kernels=st.integers(1, 7), size=st.integers(1, 5), stride=st.integers(1, 3)
)


@given(
    layers=st.lists(layers, min_size=1, max_size=3),
    samples=st.integers(53, 60),
    rows=st.sampled_from([None, None, 54]),
    channels=st.integers(1, 3),
    unfoldings=st.integers(0, 2),
)
def test_scores_and_gradients_equal_the_papers_algorithm(**shape):
    torch.manual_seed(0)
    fast = MlIsta(Architecture(classes=3, **shape)).double()
    for values in (fast.steps, *fast.biases):
        values.data += 0.1 * torch.randn_like(values)
    signals = torch.randn(2, shape["channels"], *fast.architecture.sides[0]).double()
    results = [
        (scores, torch.autograd.grad(scores.square().sum(), list(fast.parameters())))
        for scores in (fast(signals), literal_ml_ista(fast, signals))
    ]
    torch.testing.assert_close(*results)
    with torch.inference_mode():
        torch.testing.assert_close(fast(signals), results[1][0])


@pytest.mark.parametrize("batch", [1, 3, 33])
def test_the_papers_network_gives_the_literal_scores_before_and_after_training(batch):
    torch.manual_seed(0)
    paper, signals = literal["paper_lw_csc"]().eval(), torch.randn(batch, 1500)
    for _ in range(2):
        wanted = literal_ml_ista(paper, signals).detach().numpy()
        np.testing.assert_allclose(class_scores(paper, signals.numpy()), wanted, 1e-4, 1e-6)
        fit(paper, signals[:1].numpy(), np.array([1]), 1, lambda it, _: it, 1, 0.01, "sgd")


def test_unfolding_changes_the_result_but_adds_no_parameters():
    plain, unfolded = network(0), network(3)
    load_weights(unfolded, weights_of(plain))
    signals = torch.randn(3, 64)
    assert not torch.allclose(plain(signals), unfolded(signals))


def test_learns_and_survives_its_file(tmp_path):
    rng = np.random.default_rng(0)
    classes = rng.integers(0, 2, 256)
    tones = np.sin(2 * np.pi * np.outer(0.17 + 0.06 * classes, np.arange(64)))
    signals = (tones + rng.normal(0, 0.5, tones.shape)).astype(np.float32)
    trained = network()
    fit(trained, signals, classes, 10, lambda items, _: items, batch_size=32)
    details = {"architecture": {}, "preprocessing": {}, "scores": {}, "trained_on": "tones"}
    card = ModelCard(kind="plate", labels=("low", "high"), seed=0, **details)
    file = tmp_path / "model.safetensors"
    file.write_bytes(Model(card, weights_of(trained)).to_bytes())

    loaded = network()
    load_weights(loaded, read_model(file, "plate").weights)
    assert (probabilities(loaded, signals).argmax(axis=1) == classes).mean() > 0.95
    with pytest.raises(BadInput, match="for a plate, not a pipe"):
        read_model(file, "pipe")
    file.write_bytes(file.read_bytes()[:-9])
    with pytest.raises(BadInput, match="not a model"):
        read_model(file, "plate")
