"""Fitting and running any network that turns inputs into class scores."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from ..schema import Floats

Track = Callable[[Sequence[Any], str], Iterable[Any]]
"""Wraps a sequence and its description, to show progress through it."""


def fit(
    network: nn.Module,
    inputs: Floats,
    classes: NDArray[np.integer],
    epochs: int,
    track: Track,
    batch_size: int = 128,
    learning_rate: float = 5e-3,
) -> None:
    """Shuffles with torch's global generator: seed that before building the network."""
    signals, targets = torch.from_numpy(inputs), torch.from_numpy(classes).long()
    optimiser = torch.optim.AdamW(network.parameters(), learning_rate)
    batches = -(-len(signals) // batch_size)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, learning_rate, epochs * batches)
    for _ in track(range(epochs), "Training"):
        for batch in torch.split(torch.randperm(len(signals)), batch_size):
            optimiser.zero_grad()
            loss = nn.functional.cross_entropy(network(signals[batch]), targets[batch])
            torch.autograd.backward(loss)
            optimiser.step()
            schedule.step()


def probabilities(network: nn.Module, inputs: Floats) -> Floats:
    """As (input, class)."""
    with torch.inference_mode():
        scores = [network(batch) for batch in torch.split(torch.from_numpy(inputs), 256)]
        return torch.cat(scores).softmax(dim=1).numpy()


def weights_of(network: nn.Module) -> dict[str, Floats]:
    return {name: value.cpu().numpy() for name, value in network.state_dict().items()}


def load_weights(network: nn.Module, weights: dict[str, Floats]) -> None:
    network.load_state_dict({name: torch.from_numpy(value) for name, value in weights.items()})
    network.eval()
