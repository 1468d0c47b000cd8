"""Fitting and running any network that turns inputs into class scores."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, Literal

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from ..errors import BadInput, ToneburstError
from ..schema import Floats

Track = Callable[[Sequence[Any], str], Iterable[Any]]
"""Wraps a sequence and its description, to show progress through it."""
Optimiser = Literal["adamw", "sgd"]
"""AdamW on a one-cycle schedule, or the plate paper's SGD with momentum at a constant rate."""

_BATCH = 32


def fit(
    network: nn.Module,
    inputs: Floats,
    classes: NDArray[np.integer],
    epochs: int,
    track: Track,
    batch_size: int = 128,
    learning_rate: float = 5e-3,
    optimiser: Optimiser = "adamw",
    device: str = "cpu",
) -> None:
    """Shuffles with torch's global generator: seed that before building the network.

    The network comes back on the CPU.
    """
    network.to(checked_device(device))
    signals = torch.from_numpy(inputs).to(device)
    targets = torch.from_numpy(classes).long().to(device)
    descent: torch.optim.Optimizer
    schedule = None
    if optimiser == "sgd":
        descent = torch.optim.SGD(
            network.parameters(), learning_rate, momentum=0.9, weight_decay=1e-4, fused=True
        )
    else:
        descent = torch.optim.AdamW(network.parameters(), learning_rate, fused=True)
        batches = -(-len(signals) // batch_size)
        schedule = torch.optim.lr_scheduler.OneCycleLR(descent, learning_rate, epochs * batches)
    for _ in track(range(epochs), "Training"):
        for batch in torch.split(torch.randperm(len(signals)), batch_size):
            descent.zero_grad()
            loss = nn.functional.cross_entropy(network(signals[batch]), targets[batch])
            torch.autograd.backward(loss)
            descent.step()
            if schedule:
                schedule.step()
    network.cpu()
    if not all(values.isfinite().all() for values in network.parameters()):
        raise ToneburstError("training diverged; try a lower learning rate or fewer unfoldings")


def checked_device(name: str) -> torch.device:
    """Call it before any long preparation, so that a wrong name is refused at once."""
    try:
        torch.zeros(1, device=name).item()
    except (RuntimeError, AssertionError, ImportError):
        raise BadInput(f"--device {name}: torch cannot use it here; try cpu or cuda") from None
    return torch.device(name)


def probabilities(network: nn.Module, inputs: Floats) -> Floats:
    """As (input, class)."""
    return torch.from_numpy(class_scores(network, inputs)).softmax(dim=1).numpy()


def class_scores(network: nn.Module, inputs: Floats) -> Floats:
    """The logarithms of `probabilities`, but for a constant."""
    # torch compiles its kernels anew for each size of batch, which takes longer than a whole one.
    spare = -len(inputs) % _BATCH if len(inputs) > 1 else 0
    padded = np.pad(inputs, [(0, spare)] + [(0, 0)] * (inputs.ndim - 1))
    with torch.inference_mode():
        scores = [network(batch) for batch in torch.split(torch.from_numpy(padded), _BATCH)]
        return torch.cat(scores).numpy()[: len(inputs)]


def weights_of(network: nn.Module) -> dict[str, Floats]:
    return {name: value.cpu().numpy() for name, value in network.state_dict().items()}


def load_weights(network: nn.Module, weights: dict[str, Floats]) -> None:
    network.load_state_dict({name: torch.from_numpy(value) for name, value in weights.items()})
    network.eval()
