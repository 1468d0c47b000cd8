"""Band-limited interpolation from one time base to another, in numpy alone."""

import math
from functools import lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..schema import Floats
from .timebase import TimeBase

REACH_SAMPLES = 16
"""How far to each side a sample has influence, in samples of the lower rate."""

_PHASES = 1024
_KAISER_BETA = 8.0
_PRODUCTS_AT_ONCE = 1 << 20


def resample(volts: Floats, source: TimeBase, target: TimeBase) -> Floats:
    """True within 0.3% up to 0.4 of the lower rate. Past its ends the record holds its value."""
    step = source.sample_rate_hz / target.sample_rate_hz
    start = round((target.t0_s - source.t0_s) * source.sample_rate_hz * _PHASES)
    first, phase = divmod(start, _PHASES)
    if step == 1 and phase == 0 and 0 <= first <= len(volts) - target.samples:
        return volts[first : first + target.samples]
    kernels = _kernels(max(step, 1))
    reach = kernels.shape[1] // 2
    # Row n of `around` then holds the samples that surround sample `first + n`.
    needed = np.arange(first - reach + 1, first + math.ceil(step * target.samples) + reach + 2)
    padded = volts.take(needed, mode="clip")
    if step == 1:
        return np.correlate(padded, kernels[phase])[: target.samples]
    around = sliding_window_view(padded, 2 * reach)
    places = phase + np.rint(np.arange(target.samples) * step * _PHASES).astype(int)
    return np.concatenate(
        [
            np.einsum("ij,ij->i", around[part // _PHASES], kernels[part % _PHASES])
            for part in np.array_split(places, 1 + 2 * reach * len(places) // _PRODUCTS_AT_ONCE)
        ]
    )


@lru_cache(maxsize=4)
def _kernels(stretch: float) -> Floats:
    """A windowed sinc for each fraction of a sample, widened so that nothing aliases."""
    reach = math.ceil(REACH_SAMPLES * stretch)
    away = np.arange(1 - reach, reach + 1) - np.arange(_PHASES)[:, None] / _PHASES
    kernels = np.sinc(away / stretch) * np.i0(_KAISER_BETA * np.sqrt(1 - (away / reach) ** 2))
    return np.asarray(kernels / kernels.sum(axis=1, keepdims=True), np.float32)
