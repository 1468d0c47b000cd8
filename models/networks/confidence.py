"""Makes a classifier's confidence mean what it says, and measures whether it does."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import log_softmax
from torch import nn

from ..schema import Floats
from .classifier import class_scores

_BINS = 10


def temper(
    network: nn.Module, head: nn.Linear, inputs: Floats, classes: NDArray[np.integer]
) -> None:
    """Scales the last layer so as to best predict examples that the network was not trained on."""
    scales = np.geomspace(0.2, 3, 60)
    chances = log_softmax(scales[:, None, None] * class_scores(network, inputs), axis=2)
    best = scales[chances[:, np.arange(len(classes)), classes].sum(axis=1).argmax()]
    for values in head.parameters():
        values.data *= best


def calibration_error(chances: Floats, classes: NDArray[np.integer]) -> float:
    """The mean gap between confidence and accuracy, among answers of like confidence."""
    confidence, right = chances.max(axis=1), chances.argmax(axis=1) == classes
    gaps = np.bincount(np.minimum(confidence * _BINS, _BINS - 1).astype(int), confidence - right)
    return float(np.abs(gaps).sum() / len(classes))
