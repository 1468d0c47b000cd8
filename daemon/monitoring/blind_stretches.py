"""What a healthy result vouches for: one size of damage, everywhere but in the listed stretches."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np

from ...models.schema import Flags, Floats, Interval

_QUIET_SHARE, _OVER_THE_QUIET = 0.1, 1.4
_MOST_STRETCHES = 16


def stated_size(detectable: Floats, wanted: float) -> float:
    """`wanted`, unless even the quiet places need more. `detectable` may be infinite."""
    finite = detectable[np.isfinite(detectable)]
    quiet = float(np.quantile(finite, _QUIET_SHARE)) if len(finite) else 0.0
    return max(wanted, _OVER_THE_QUIET * quiet)


def stretches_of(places: Floats, blind: Flags) -> list[Interval]:
    """Each run of blind places, out to the neighbours that are not."""
    edges = np.flatnonzero(np.diff(blind, prepend=False, append=False))
    return [
        (float(places[max(first - 1, 0)]), float(places[min(after, len(places) - 1)]))
        for first, after in edges.reshape(-1, 2)
    ]


def joined(stretches: Sequence[Interval], least_gap: float = 0.0) -> list[Interval]:
    """In order, and few enough to read: the narrowest gaps between them count as blind too."""
    whole: list[Interval] = []
    for start, end in sorted(stretches):
        if whole and start - whole[-1][1] <= least_gap:
            whole[-1] = whole[-1][0], max(whole[-1][1], end)
        else:
            whole.append((start, end))
    if len(whole) <= _MOST_STRETCHES:
        return whole
    gaps = sorted(after[0] - before[1] for before, after in pairwise(whole))
    return joined(whole, gaps[-_MOST_STRETCHES])


def as_measures(stretches: Sequence[Interval], unit: str) -> dict[str, float]:
    return {
        f"blind_{number}_{side}_{unit}": place
        for number, stretch in enumerate(stretches, 1)
        for side, place in zip(("from", "to"), stretch, strict=True)
    }


def from_measures(measures: Mapping[str, float], unit: str) -> list[Interval]:
    return [
        (measures[start], measures[f"blind_{number}_to_{unit}"])
        for number in range(1, _MOST_STRETCHES + 1)
        if (start := f"blind_{number}_from_{unit}") in measures
    ]
