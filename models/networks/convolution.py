"""A strided convolution and its transpose, on channels-last tensors.

torch's own 1-D convolutions are slow for few channels and long kernels. Here a stride of s is
folded into s times the channels, and what is left is one matrix product.
"""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional


class Convolution1d:
    """`kernels` are (kernel, channel, sample); signals are (batch, sample, channel)."""

    def __init__(self, kernels: Tensor, stride: int) -> None:
        count, self._channels, self._size = kernels.shape
        self._stride = stride
        padded = _fitted(kernels.transpose(1, 2), -(-self._size // stride) * stride)
        self._taps = padded.reshape(count, -1, stride * self._channels).permute(1, 2, 0)
        self._taps = self._taps.contiguous()

    def analyse(self, signals: Tensor) -> Tensor:
        blocks = (signals.shape[1] - self._size) // self._stride + len(self._taps)
        folded = _fitted(signals, blocks * self._stride).reshape(len(signals), blocks, -1)
        return _correlate(folded, self._taps)

    def synthesise(self, codes: Tensor, like: Tensor) -> Tensor:
        folded = _correlate(_padded(codes, self._taps), _reversed(self._taps))
        return _fitted(folded.reshape(len(codes), -1, self._channels), like.shape[1])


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


def _correlate(signals: Tensor, taps: Tensor) -> Tensor:
    if torch.is_grad_enabled():
        result: Tensor = _Correlation.apply(signals, taps)  # type: ignore[no-untyped-call]
        return result
    return _product(signals, taps)


def _product(signals: Tensor, taps: Tensor) -> Tensor:
    """`taps` are (lag, in, out). The lags are spread out on whichever side has fewer channels."""
    lags, inputs, outputs = taps.shape
    if inputs <= outputs:
        return _windows(signals, lags) @ taps.reshape(-1, outputs)
    batch, length, _ = signals.shape
    terms = taps.transpose(1, 2).reshape(-1, inputs) @ signals.reshape(-1, inputs).T
    row = batch * length
    diagonals = terms.as_strided(
        (lags, outputs, batch, length - lags + 1), (outputs * row + 1, row, length, 1)
    )
    return diagonals.sum(0).permute(1, 2, 0).contiguous()


class _Correlation(torch.autograd.Function):
    """Autograd's own way back through overlapping views is several times slower."""

    @staticmethod
    def forward(ctx: Any, signals: Tensor, taps: Tensor) -> Tensor:
        ctx.save_for_backward(signals, taps)
        return _product(signals, taps)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, Tensor]:
        (gradient,), (signals, taps) = gradients, ctx.saved_tensors
        lags, inputs, outputs = taps.shape
        wanted = ctx.needs_input_grad[0]
        if inputs <= outputs:
            by_taps = _windows(signals, lags).flatten(0, 1).T @ gradient.flatten(0, 1)
            by_signals = _product(_padded(gradient, taps), _reversed(taps)) if wanted else None
            return by_signals, by_taps.view_as(taps)
        windows = _windows(_padded(gradient, taps), lags)
        by_taps = (windows.flatten(0, 1).T @ signals.flatten(0, 1)).view(lags, outputs, inputs)
        by_signals = windows @ _reversed(taps).reshape(-1, inputs) if wanted else None
        return by_signals, _reversed(by_taps)


def _windows(signals: Tensor, lags: int) -> Tensor:
    channels = signals.shape[2]
    return signals.flatten(1).unfold(1, lags * channels, channels).contiguous()


def _reversed(taps: Tensor) -> Tensor:
    return taps.flip(0).transpose(1, 2)


def _padded(signals: Tensor, taps: Tensor) -> Tensor:
    return functional.pad(signals, (0, 0, len(taps) - 1, len(taps) - 1))


def _fitted(signals: Tensor, length: int) -> Tensor:
    """Cut, or filled with zeros, to that many samples."""
    missing = length - signals.shape[1]
    return functional.pad(signals, (0, 0, 0, missing)) if missing else signals
