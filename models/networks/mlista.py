"""Multi-layer convolutional sparse coding by ML-ISTA. With toneburst kernels it is LW-CSC."""

import math
from typing import Self

import numpy as np
import torch
from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt, model_validator
from torch import Tensor, nn

from ..physics.tonebursts import toneburst
from ..schema import Schema
from .convolution import Convolution1d, Convolution2d


class Layer(Schema):
    kernels: PositiveInt
    size: PositiveInt
    """A 2-D kernel is square."""
    stride: PositiveInt = 1


class Architecture(Schema):
    samples: PositiveInt
    rows: PositiveInt | None = None
    """Makes the input 2-D: this many rows of `samples`."""
    channels: PositiveInt = 1
    classes: PositiveInt
    layers: tuple[Layer, ...] = Field(min_length=1)
    unfoldings: NonNegativeInt = 1
    """Zero is the plain CNN. More deepen the network without adding parameters."""
    toneburst_band: tuple[PositiveFloat, PositiveFloat] | None = None
    """The first layer starts as tonebursts across this band, in cycles per sample."""
    toneburst_cycles: PositiveFloat = 5

    @property
    def sides(self) -> list[tuple[int, ...]]:
        """The extent of the input, then of each layer's code."""
        sides: list[tuple[int, ...]] = [(self.rows, self.samples) if self.rows else (self.samples,)]
        for layer in self.layers:
            sides.append(tuple((side - layer.size) // layer.stride + 1 for side in sides[-1]))
        return sides

    @model_validator(mode="after")
    def _can_be_built(self) -> Self:
        if min(map(min, self.sides)) < 1:
            raise ValueError("the input is too short for these layers; use fewer or smaller ones")
        if self.rows and self.toneburst_band:
            raise ValueError("toneburst kernels need a 1-D input")
        return self


class MlIsta(nn.Module):
    """Takes (batch, [channel,] [row,] sample) signals."""

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.architecture = architecture
        self.dictionaries = nn.ParameterList()
        self.biases = nn.ParameterList()
        self._laid_out: list[Convolution1d | Convolution2d] | None = None
        self._sides, *_, top = architecture.sides
        channels = architecture.channels
        for layer in architecture.layers:
            kernels = torch.empty(layer.kernels, channels, *[layer.size] * len(top))
            self.dictionaries.append(nn.Parameter(nn.init.xavier_uniform_(kernels)))
            self.biases.append(nn.Parameter(torch.zeros(layer.kernels, 1)))
            channels = layer.kernels
        self.steps = nn.Parameter(torch.ones(len(architecture.layers)))
        self.head = nn.Linear(channels * math.prod(top), architecture.classes)
        if architecture.toneburst_band:
            self.dictionaries[0].data.copy_(_tonebursts(architecture, architecture.toneburst_band))

    def forward(self, signals: Tensor) -> Tensor:
        """Class scores."""
        scores: Tensor = self.head(self._pursue(signals)[-1].movedim(-1, 1).flatten(1))
        return scores

    def encode(self, signals: Tensor) -> list[Tensor]:
        """The signal, then each layer's sparse code, as (batch, kernel, [row,] sample)."""
        return [code.movedim(-1, 1) for code in self._pursue(signals)]

    def train(self, mode: bool = True) -> Self:
        """`eval` lays the kernels out once, so call it again after changing them by hand."""
        with torch.no_grad():
            self._laid_out = None if mode else self._convolutions()
        return super().train(mode)

    def _convolutions(self) -> list[Convolution1d | Convolution2d]:
        shape = self.architecture
        convolution = Convolution2d if shape.rows else Convolution1d
        return [
            convolution(kernels, layer.stride)
            for kernels, layer in zip(self.dictionaries.parameters(), shape.layers, strict=True)
        ]

    def _pursue(self, signals: Tensor) -> list[Tensor]:
        if torch.is_grad_enabled():
            self._laid_out = None  # they are about to be trained
        shape, layers = self.architecture, self._laid_out or self._convolutions()
        steps, biases = self.steps.unbind(), [it.view(-1) for it in self.biases.parameters()]

        codes = [signals.reshape(-1, shape.channels, *self._sides).movedim(1, -1)]
        for layer, step, bias in zip(layers, steps, biases, strict=True):
            codes.append(torch.addcmul(bias, step, layer.analyse(codes[-1])).relu_())
        for _ in range(shape.unfoldings):
            estimates = [codes[-1]]
            for layer, below in zip(layers[::-1], codes[-2::-1], strict=True):
                estimates.insert(0, layer.synthesise(estimates[0], below))
            for depth, layer in enumerate(layers):
                correction = layer.analyse(codes[depth] - estimates[depth])
                moved = torch.addcmul(estimates[depth + 1], steps[depth], correction)
                codes[depth + 1] = moved.add_(biases[depth]).relu_()
        return codes


def _tonebursts(architecture: Architecture, band: tuple[float, float]) -> Tensor:
    """The channels take turns, so that each is heard across the band."""
    layer, channels = architecture.layers[0], architecture.channels
    samples = np.arange(layer.size, dtype=float)
    kernels = np.zeros((layer.kernels, channels, layer.size))
    for index, tone in enumerate(np.linspace(*band, layer.kernels)):
        kernels[index, index % channels] = toneburst(samples, tone, architecture.toneburst_cycles)
    # The kernels are nearly parallel. Unless their sum has unit gain, an unfolding diverges.
    gain = np.sqrt((np.abs(np.fft.rfft(kernels, 4 * layer.size)) ** 2).sum(axis=0).max())
    return torch.from_numpy(kernels * np.sqrt(layer.stride) / gain)
