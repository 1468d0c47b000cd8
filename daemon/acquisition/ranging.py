"""Chooses the scope's vertical range, from the part of each record that matters."""

import numpy as np

from ...drivers.scopes.role import Frames
from ..records import Target

_LIMITS_V = (0.005, 50.0)
# Shares of the range. A peak is aimed at the first, is left alone within the second, and is
# measured again below the third, where too few of the scope's bits are in use.
_AIM, _COMFORTABLE, _TOO_SMALL = 0.4, (0.2, 0.65), 0.08
# Where the scope averages, only a few shots are seen, so they must stay well clear of the rails.
_WITNESS_HEADROOM = 0.8


class Ranger:
    """Remembers each path's level. A new path starts from the last one at its frequency."""

    def __init__(self, first_range_v: float) -> None:
        self._first_range_v = first_range_v
        self._range_v: dict[int, float] = {}
        self._peak_v: dict[object, float] = {}

    def range_v(self, target: Target) -> float:
        """The range in use if it will do, since a change costs a round trip."""
        range_v = self._range_v.get(target.scope_input, self._first_range_v)
        peak_v = next((self._peak_v[it] for it in _likenesses(target) if it in self._peak_v), None)
        if peak_v is not None and not _COMFORTABLE[0] <= peak_v / range_v <= _COMFORTABLE[1]:
            range_v = float(np.clip(peak_v / _AIM, *_LIMITS_V))
        self._range_v[target.scope_input] = range_v
        return range_v

    def learn(self, target: Target, frames: Frames, window: slice) -> bool:
        """Whether these shots are spoilt by their range, and a better one is to be had."""
        asked_v, reached_v = self._range_v[target.scope_input], min(map(abs, frames.rails_v))
        # A stray spike in one shot is left out of the average, and must not set the range.
        peaks_v = np.sort(np.abs(frames.volts[:, window]).max(axis=1))
        peak_v = float(peaks_v[-1 - (0 if frames.averaged else len(peaks_v) // 4)])
        too_large = 4 * clipped(frames, window).sum() > len(peaks_v)
        # Neither a clipped peak nor one lost in the first bit tells its size.
        guess_v = 4 * _AIM * reached_v if too_large else max(peak_v, _AIM * reached_v / 50)
        self._peak_v |= dict.fromkeys(_likenesses(target), guess_v)
        spoilt = too_large or peak_v < _TOO_SMALL * reached_v
        # A scope that could not follow the last change will not follow the next.
        stuck = reached_v < 0.7 * asked_v if too_large else reached_v > 1.5 * asked_v
        return bool(spoilt and not stuck and self.range_v(target) != asked_v)


def clipped(frames: Frames, window: slice) -> np.ndarray:
    """For each frame. A scope's average counts as clipped if any shot beside it comes close."""
    volts = frames.volts[:, window]
    low_v, high_v = np.multiply(frames.rails_v, _WITNESS_HEADROOM if frames.averaged else 1)
    flags = (volts.min(axis=1) <= low_v) | (volts.max(axis=1) >= high_v)
    return np.full(len(flags), flags.any()) if frames.averaged else np.asarray(flags)


def _likenesses(target: Target) -> tuple[object, ...]:
    """Keys for ever looser kinds of the same measurement."""
    alike = target.scope_input, target.frequency_hz
    return (*alike, target.path, target.channel), alike
