"""The parts of a scan's records in which a change was sure to be found, and of what size."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from ...models.schema import Interval
from ..records import Comparison, Waveform
from .blind_stretches import as_measures, joined, stated_size, stretches_of

_WANTED_SIZE = 0.1
# A shorter share of the record, between two blind stretches, is not worth stating.
_LEAST_GAP = 0.01


def record_coverage(
    waveforms: Sequence[Waveform], comparison: Comparison
) -> tuple[dict[str, float], dict[str, dict[str, float]]]:
    """The scan's figures, and each path's. A size is a share of the waveform's largest echo.

    The scan's stretches are those in which any path is blind.
    """
    compared = [
        (waveform, least_v / np.abs(expected).max())
        for waveform, least_v, expected in zip(
            waveforms, comparison.detectable_v, comparison.expected, strict=False
        )
        if least_v is not None and expected is not None and expected.any()
    ]
    if not compared:
        return {"coverage_percent": 0.0}, {}
    size = max(stated_size(detectable, _WANTED_SIZE) for _, detectable in compared)
    blind_us: dict[str, list[Interval]] = defaultdict(list)
    seen = 0.0
    for waveform, detectable in compared:
        times_us = 1e6 * waveform.time.times_s()
        length_us = float(np.ptp(times_us))
        own_us = joined(stretches_of(times_us, detectable > size), _LEAST_GAP * length_us)
        blind_us[waveform.target.path] += own_us
        seen += 1 - sum(end - start for start, end in own_us) / length_us

    def figures(stretches_us: Sequence[Interval]) -> dict[str, float]:
        return {"detectable_percent": 100 * size} | as_measures(joined(stretches_us), "us")

    anywhere_us = [it for own in blind_us.values() for it in own]
    return (
        {"coverage_percent": 100 * seen / len(waveforms)} | figures(anywhere_us),
        {path: figures(own) for path, own in blind_us.items()},
    )
