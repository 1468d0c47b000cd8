"""A line for each scan, cheap enough for years of them."""

import json
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from ...models.errors import BadInput
from ..store.reader import StoreReader
from .quantities import BLIND

_NO_TREND = ("threshold", "change_at_us", BLIND)
_CLOSED = "state IN ('complete', 'aborted')"
_LINES = """
    SELECT id, series, state, alarm, started_at,
        coalesce(provenance ->> 'name', CAST(id AS TEXT)) AS name,
        coalesce(provenance ->> 'recorded_at', started_at) AS time,
        provenance ->> 'source' AS source,
        provenance ->> '$.station.name' AS station,
        provenance ->> 'campaign' AS campaign,
        provenance ->> 'temperature_c' AS temperature_c,
        coalesce(findings ->> 'condition', 'inconclusive') AS condition,
        coalesce(findings ->> '$.reasons[0]', '') AS reason,
        coalesce(findings -> 'measures', '{}') AS measures
    FROM scans
"""


@dataclass(frozen=True)
class Trend:
    name: str
    scans: list[int]
    values: list[float]
    thresholds: list[float | None]
    """What each value was judged against, if anything."""

    @property
    def plot_range(self) -> tuple[float, float]:
        """Never so narrow that a figure's last digits look like a trend."""
        drawn = [*self.values, *filter(None, self.thresholds)]
        low, high = min(drawn), max(drawn)
        margin = max(0.08 * (high - low), 0.02 * abs(high) - (high - low) / 2)
        return low - margin, high + margin


def scan_lines(store: StoreReader, condition: str, *values: object) -> list[dict[str, Any]]:
    """`condition` is SQL on the columns above, with any order and limit."""
    return [
        dict(row) | {"alarm": bool(row["alarm"]), "measures": json.loads(row["measures"])}
        for row in store.rows(f"SELECT * FROM ({_LINES}) WHERE {condition}", *values)
    ]


def lines_of_scan(store: StoreReader, scan_id: int | None) -> list[dict[str, Any]]:
    """Without an id, the latest scan that has closed."""
    if scan_id is not None:
        return scan_lines(store, "id = ?", store.scan(scan_id).id)
    if not (lines := scan_lines(store, f"{_CLOSED} ORDER BY id DESC LIMIT 1")):
        raise BadInput(f"{store.folder}: no scan has finished yet")
    return lines


def lines_of_period(
    store: StoreReader,
    first_day: datetime | None,
    last_day: datetime | None,
    series: int | None = None,
) -> list[dict[str, Any]]:
    """Both days count. A replayed scan has its recorded day, if that can be read."""
    first, last = (day and day.date().isoformat() for day in (first_day, last_day))
    day = "coalesce(iif(time GLOB '????-??-??*', date(time), NULL), date(started_at))"
    within = f"{day} BETWEEN coalesce(?, '0') AND coalesce(?, '9999-12-31')"
    within += " AND series = coalesce(?, series)"
    if not (lines := scan_lines(store, f"{_CLOSED} AND {within} ORDER BY id", first, last, series)):
        raise BadInput(f"{store.folder}: no scan finished in that period; widen --from and --to")
    return lines


def trends(lines: list[dict[str, Any]]) -> list[Trend]:
    """Each figure of one series' scans that has changed at all. The damage index leads."""
    by_name: dict[str, Trend] = {}
    for line in lines:
        for name, value in {"temperature_c": line["temperature_c"], **line["measures"]}.items():
            if value is not None and not name.startswith(_NO_TREND):
                trend = by_name.setdefault(name, Trend(name, [], [], []))
                trend.scans.append(line["id"])
                trend.values.append(value)
                threshold = line["measures"].get("threshold") if name == "index" else None
                trend.thresholds.append(threshold)
    varying = [trend for trend in by_name.values() if len(set(trend.values)) > 1]
    return sorted(varying, key=lambda trend: trend.name != "index")
