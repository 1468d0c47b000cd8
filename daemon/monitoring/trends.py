"""Each path's damage index over time, and how fast a change along a pipe grows."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import TypedDict

import numpy as np

from ..records import CHANGE, Indication, Scan, Verdict
from ..store.reader import StoreReader
from ..store.writer import Store

_SAME_PLACE_M = 0.15
_LEAST_SIGHTINGS, _USUAL_SIGHTINGS = 3, 1000
# Sizes scatter by tenths of a percent, which over a shorter time would pass for fast growth.
_LEAST_SPAN_DAYS = 7


class TrendPoint(TypedDict):
    scan: int
    time: str
    temperature_c: float | None
    index: float
    threshold: float | None
    """None for a scan that was not judged by its index, such as one of the baseline's own."""


def path_trend(store: StoreReader, series: int, path: str, last: int = -1) -> list[TrendPoint]:
    """Oldest first: the whole history, or its `last` points."""
    rows = store.rows(
        "SELECT scan, time, temperature_c, damage_index, threshold FROM damage_indices"
        " WHERE series = ? AND path = ? ORDER BY scan DESC LIMIT ?",
        *(series, path, last),
    )
    return [
        TrendPoint(scan=scan, time=time, temperature_c=degrees, index=index, threshold=threshold)
        for scan, time, degrees, index, threshold in reversed(rows)
    ]


def last_judged(store: StoreReader, scan: Scan, path: str, count: int) -> list[tuple[int, bool]]:
    """The scans before this one that judged the path, newest first, and whether it had changed."""
    rows = store.rows(
        "SELECT scan, damage_index > threshold FROM damage_indices WHERE series = ? AND path = ?"
        " AND scan < ? AND threshold IS NOT NULL ORDER BY scan DESC LIMIT ?",
        *(scan.series, path, scan.id, count),
    )
    return [(scan_id, bool(changed)) for scan_id, changed in rows]


def record_indices(store: Store, scan: Scan, verdicts: Sequence[Verdict]) -> None:
    indexed = {it.path: it.measures for it in verdicts if "index" in it.measures}
    query = "SELECT avg(json_extract(header, '$.temperature_c')) FROM waveforms WHERE scan = ?"
    temperature_c = scan.provenance.temperature_c
    if indexed and temperature_c is None:
        temperature_c = store.rows(query, scan.id)[0][0]
    for path, measures in indexed.items():
        store.insert(
            "damage_indices",
            series=scan.series,
            path=path,
            scan=scan.id,
            time=scan.provenance.recorded_at or scan.started_at,
            temperature_c=temperature_c,
            damage_index=measures["index"],
            threshold=measures.get("threshold"),
        )


def with_growth(store: Store, scan: Scan, indication: Indication) -> Indication:
    """Records a sighting of a change, and fits a line to its latest sizes."""
    distance_m, size = indication.distance_m, indication.cross_section_percent
    if indication.label != CHANGE or distance_m is None or size is None:
        return indication
    day = _day(scan)
    store.insert(
        "located_changes",
        series=scan.series,
        scan=scan.id,
        day=day,
        distance_m=distance_m,
        cross_section_percent=size,
    )
    # However often a station scans, the fit must reach back far enough for a rate.
    ((recent,),) = store.rows(
        "SELECT count(DISTINCT scan) FROM located_changes WHERE series = ? AND day > ? - ?",
        *(scan.series, day, 2 * _LEAST_SPAN_DAYS),
    )
    rows = store.rows(
        "SELECT day, max(cross_section_percent), scan FROM located_changes"
        " WHERE series = ? AND abs(distance_m - ?) <= ? GROUP BY scan ORDER BY scan DESC LIMIT ?",
        *(scan.series, distance_m, _SAME_PLACE_M, max(recent, _USUAL_SIGHTINGS)),
    )
    if len(rows) < _LEAST_SIGHTINGS:
        return indication
    days, sizes, scan_ids = np.array(rows, float).T
    if np.isnan(days).any():
        # Only a replay lacks times, and its scans are numbered without gaps.
        growth = {"growth_percent_per_scan": _slope(scan_ids, sizes)}
    elif np.ptp(days) >= _LEAST_SPAN_DAYS:
        growth = {"growth_percent_per_year": 365.25 * _slope(days, sizes)}
    else:
        return indication
    return indication.model_copy(update={"measures": indication.measures | growth})


def _slope(along: np.ndarray, sizes: np.ndarray) -> float:
    return float(np.polyfit(along - along.mean(), sizes, 1)[0])


def _day(scan: Scan) -> float | None:
    replayed = scan.provenance.source == "replayed"
    try:
        time = datetime.fromisoformat(
            scan.provenance.recorded_at or "" if replayed else scan.started_at
        )
    except ValueError:
        return None
    return time.replace(tzinfo=time.tzinfo or UTC).timestamp() / 86400
