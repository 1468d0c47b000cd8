"""Whether a probe that was just put down hears as well as it did elsewhere."""

import math
import statistics
from collections import deque
from collections.abc import Sequence

import numpy as np

from ..records import Waveform
from .measuring import NO_SIGNAL

_REMEMBERED = 9


class Coupling:
    def __init__(self) -> None:
        self._levels: deque[float] = deque(maxlen=_REMEMBERED)

    @property
    def has_reference(self) -> bool:
        return bool(self._levels)

    def accepts(self, waveforms: Sequence[Waveform], least_share: float) -> bool:
        """A level that is accepted joins the reference."""
        level = max(map(_level, waveforms))
        if level == 0 or level < least_share * statistics.median_high(self._levels or [0]):
            return False
        self._levels.append(level)
        return True


def _level(waveform: Waveform) -> float:
    """The peak, less the spreading of a circular wave."""
    target = waveform.target
    volts = waveform.volts[waveform.time.between(*target.window_s) if target.window_s else ...]
    if waveform.quality.fault == NO_SIGNAL or not volts.size:
        return 0.0
    length_mm = math.dist(target.tx_mm, target.rx_mm) if target.tx_mm and target.rx_mm else 1
    return float(np.ptp(volts)) * math.sqrt(length_mm)
