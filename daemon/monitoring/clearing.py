"""How many scans an alarm's cause must stay away for, and that rule in words."""

from ..store.reader import StoreReader
from .settings import MonitoringSettings

SIZED = "indication"
"""The key of the alarm for damage that one scan is enough to show."""


def scans_to_clear(key: str, confirm_scans: int) -> int:
    return 1 if key == SIZED else confirm_scans


def how_it_clears(store: StoreReader, series: int | None, key: str) -> str:
    rows = store.rows(
        "SELECT category, absent, (SELECT max(id) FROM scans WHERE series = ?1)"
        " FROM concerns WHERE series = ?1 AND key = ?2",
        *(series, key),
    )
    if not rows:
        return "it clears once the service finds that its cause has gone"
    ((category, so_far, latest),) = rows
    settings = MonitoringSettings(**store.scan(latest).provenance.station.get("monitoring", {}))
    needed = scans_to_clear(key, settings.confirm_scans)
    healthy, without = ("healthy ", "") if category == "damage" else ("", " without it")
    if needed == 1:
        return f"it clears after one {healthy}scan{without}"
    progress = f" ({so_far} so far)" if so_far else ""
    return f"it clears after {needed} {healthy}scans in a row{without}{progress}"
