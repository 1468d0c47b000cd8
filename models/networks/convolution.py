"""A strided convolution and its transpose, on channels-last tensors.

torch's convolutions are slow unless both sides have a vector register's worth of channels. So a
block of samples is folded into the channels of one, and the block's codes into those of the other.
"""

from functools import cached_property

import torch
from torch import Tensor
from torch.nn import functional

_REGISTER = 16
_LARGE = 2000
_HAS_ONEDNN = torch.backends.mkldnn.is_available()  # type: ignore[no-untyped-call]


class Convolution1d:
    """`kernels` are (kernel, channel, sample); signals are (batch, sample, channel)."""

    def __init__(self, kernels: Tensor, stride: int) -> None:
        self._count, self._channels, self._size = kernels.shape
        # A block much longer than the kernel would be mostly multiplied by zeros.
        fold = max(min(_REGISTER // (stride * self._channels), self._size // (2 * stride)), 1)
        self._stride, self._fold, self._block = stride, fold, stride * fold
        lead = self._block - stride
        self._lags = -(-(lead + self._size) // self._block)
        span = self._lags * self._block
        padded = functional.pad(kernels.transpose(1, 2), (0, 0, lead, span - self._size))
        shifted = torch.cat([padded[:, at : at + span] for at in range(lead, -1, -stride)])
        self._kernels = _as_rows(shifted, self._lags)

    def analyse(self, signals: Tensor) -> Tensor:
        length = (signals.shape[1] - self._size) // self._stride + 1
        blocks = -(-length // self._fold) + self._lags - 1
        folded = _as_rows(_fitted(signals, blocks * self._block), blocks)
        return _fitted(_unfolded(_correlate(folded, self._kernels, 0), self._count), length)

    def synthesise(self, codes: Tensor, like: Tensor) -> Tensor:
        blocks = -(-codes.shape[1] // self._fold)
        folded = _as_rows(_fitted(codes, blocks * self._fold), blocks)
        if self._kernels.requires_grad:  # reversing pays only if it is done once
            signals = functional.conv_transpose2d(folded, self._kernels)
        else:
            signals = _correlate(folded, self._reversed, self._lags - 1)
        return _fitted(_unfolded(signals, self._channels), like.shape[1])

    @cached_property
    def _reversed(self) -> Tensor:
        return self._kernels.flip(3).transpose(0, 1).contiguous(memory_format=torch.channels_last)


class Convolution2d:
    """`kernels` are (kernel, channel, row, column); signals are (batch, row, column, channel)."""

    def __init__(self, kernels: Tensor, stride: int) -> None:
        self._kernels, self._stride = kernels, stride

    def analyse(self, signals: Tensor) -> Tensor:
        codes = functional.conv2d(signals.movedim(-1, 1), self._kernels, stride=self._stride)
        return codes.movedim(1, -1)

    def synthesise(self, codes: Tensor, like: Tensor) -> Tensor:
        unreached = [(side - self._kernels.shape[-1]) % self._stride for side in like.shape[1:3]]
        signals = functional.conv_transpose2d(
            codes.movedim(-1, 1), self._kernels, stride=self._stride, output_padding=unreached
        )
        return signals.movedim(1, -1)


def _correlate(rows: Tensor, kernels: Tensor, padding: int) -> Tensor:
    # For a single signal torch would choose a routine that is half as fast on large kernels.
    if kernels.numel() > _LARGE and rows.is_cpu and rows.dtype == torch.float32 and _HAS_ONEDNN:
        return torch.mkldnn_convolution(rows, kernels, None, (0, padding), (1, 1), (1, 1), 1)
    return functional.conv2d(rows, kernels, padding=(0, padding))


def _as_rows(signals: Tensor, blocks: int) -> Tensor:
    """As images one row high, since only torch's 2-D convolutions take channels last."""
    return signals.reshape(len(signals), 1, blocks, -1).permute(0, 3, 1, 2)


def _unfolded(rows: Tensor, channels: int) -> Tensor:
    return rows.permute(0, 2, 3, 1).reshape(len(rows), -1, channels)


def _fitted(signals: Tensor, length: int) -> Tensor:
    """Cut, or filled with zeros, to that many samples."""
    missing = length - signals.shape[1]
    return functional.pad(signals, (0, 0, 0, missing)) if missing else signals
