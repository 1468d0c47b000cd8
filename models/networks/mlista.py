"""Multi-layer convolutional sparse coding by ML-ISTA. With toneburst kernels it is LW-CSC."""

import numpy as np
import torch
from pydantic import NonNegativeInt, PositiveFloat, PositiveInt
from torch import Tensor, nn
from torch.nn import functional

from ..physics.tonebursts import toneburst
from ..schema import Schema

_KERNEL_CYCLES = 5


class Layer(Schema):
    kernels: PositiveInt
    size: PositiveInt
    stride: PositiveInt = 1


class Architecture(Schema):
    samples: PositiveInt
    classes: PositiveInt
    layers: tuple[Layer, ...]
    unfoldings: NonNegativeInt = 1
    """Zero is the plain CNN. More deepen the network without adding parameters."""
    toneburst_band: tuple[PositiveFloat, PositiveFloat] | None = None
    """The first layer starts as tonebursts across this band, in cycles per sample."""


class MlIsta(nn.Module):
    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.architecture = architecture
        self.dictionaries = nn.ParameterList()
        self.biases = nn.ParameterList()
        channels, length = 1, architecture.samples
        for layer in architecture.layers:
            kernels = nn.init.xavier_uniform_(torch.empty(layer.kernels, channels, layer.size))
            self.dictionaries.append(nn.Parameter(kernels))
            self.biases.append(nn.Parameter(torch.zeros(layer.kernels, 1)))
            channels, length = layer.kernels, (length - layer.size) // layer.stride + 1
        self.steps = nn.Parameter(torch.ones(len(architecture.layers)))
        self.head = nn.Linear(channels * length, architecture.classes)
        if architecture.toneburst_band:
            first = _toneburst_kernels(architecture.layers[0], architecture.toneburst_band)
            self.dictionaries[0].data.copy_(first)

    def forward(self, signals: Tensor) -> Tensor:
        """Class scores for (batch, sample) signals."""
        scores: Tensor = self.head(self.encode(signals)[-1].flatten(1))
        return scores

    def encode(self, signals: Tensor) -> list[Tensor]:
        """The signal, then each layer's sparse code."""
        depth = len(self.dictionaries)
        codes = [signals.unsqueeze(1)]
        for layer in range(depth):
            codes.append(torch.relu(self._analyse(layer, codes[-1]) + self.biases[layer]))
        for _ in range(self.architecture.unfoldings):
            estimates = [codes[-1]]
            for layer in reversed(range(depth)):
                estimates.insert(0, self._synthesise(layer, estimates[0], codes[layer].shape[-1]))
            for layer in range(depth):
                correction = self._analyse(layer, codes[layer] - estimates[layer])
                codes[layer + 1] = torch.relu(
                    estimates[layer + 1] + correction + self.biases[layer]
                )
        return codes

    def _analyse(self, layer: int, below: Tensor) -> Tensor:
        stride = self.architecture.layers[layer].stride
        return functional.conv1d(below, self.steps[layer] * self.dictionaries[layer], stride=stride)

    def _synthesise(self, layer: int, code: Tensor, length: int) -> Tensor:
        stride = self.architecture.layers[layer].stride
        below = functional.conv_transpose1d(code, self.dictionaries[layer], stride=stride)
        return functional.pad(below, (0, length - below.shape[-1]))


def _toneburst_kernels(layer: Layer, band: tuple[float, float]) -> Tensor:
    samples = np.arange(layer.size, dtype=float)
    kernels = np.array(
        [toneburst(samples, tone, _KERNEL_CYCLES) for tone in np.linspace(*band, layer.kernels)]
    )
    # The kernels are nearly parallel. Unless their sum has unit gain, an unfolding diverges.
    gain = np.sqrt((np.abs(np.fft.rfft(kernels, 4 * layer.size)) ** 2).sum(axis=0).max())
    return torch.from_numpy(kernels * np.sqrt(layer.stride) / gain).unsqueeze(1)
