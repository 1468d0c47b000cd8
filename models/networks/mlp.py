"""The multi-layer perceptron, and the pipe paper's way of training it."""

from itertools import pairwise
from typing import Literal

import numpy as np
import torch
from numpy.typing import NDArray
from pydantic import PositiveInt
from torch import nn

from ..schema import Floats, Schema
from .classifier import Track

Activation = Literal["tanh", "relu"]


class Perceptron(Schema):
    widths: tuple[PositiveInt, ...]
    """From the inputs, through the hidden layers, to the classes."""
    activation: Activation

    def build(self) -> nn.Module:
        layers: list[nn.Module] = []
        for inputs, outputs in pairwise(self.widths):
            layers += [
                nn.Linear(inputs, outputs),
                nn.Tanh() if self.activation == "tanh" else nn.ReLU(),
            ]
        return nn.Sequential(*layers[:-1])


def fit_whole_batches(
    network: nn.Module,
    inputs: Floats,
    classes: NDArray[np.integer],
    track: Track,
    *,
    most_epochs: int,
    learning_rate: float,
    regularisation: float,
    target_loss: float,
    device: torch.device,
) -> tuple[int, float]:
    """Descends until the loss is under its target, and gives the epochs and the loss.

    The loss is the cross entropy plus `regularisation` times half the parameters' mean square.
    """
    network.to(device)
    signals, targets = torch.from_numpy(inputs).to(device), torch.from_numpy(classes).to(device)
    optimiser = torch.optim.Adam(network.parameters(), learning_rate, fused=True)
    epochs, loss = 0, torch.zeros(())
    for _ in track(range(most_epochs), "Training"):
        optimiser.zero_grad()
        penalty = nn.utils.parameters_to_vector(network.parameters()).square().mean() / 2
        loss = nn.functional.cross_entropy(network(signals), targets) + regularisation * penalty
        if loss < target_loss:
            break
        torch.autograd.backward(loss)
        optimiser.step()
        epochs += 1
    network.cpu()
    return epochs, loss.item()
