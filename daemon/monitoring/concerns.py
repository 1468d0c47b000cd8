"""Raises an alarm when its concern has lasted, and clears it when the concern has stayed away."""

from collections.abc import Sequence

from ..records import Concern, Condition, Scan
from ..store.writer import Store
from .alarms import clear_key, raise_alarm
from .judging import SIZED


def update_alarms(
    store: Store, scan: Scan, condition: Condition, concerns: Sequence[Concern], clear_scans: int
) -> None:
    for concern in concerns:
        ((present,),) = store.rows(
            "INSERT INTO concerns VALUES (?, ?, ?, 1, 0) ON CONFLICT DO UPDATE"
            " SET present = present + 1, absent = 0 RETURNING present",
            *(scan.series, concern.key, concern.category),
        )
        if present >= concern.scans:
            raise_alarm(store, scan.series, concern.category, concern.key, concern.message, scan.id)
    if scan.stopped_because:
        return  # Part of a scan cannot show that anything has gone.

    current = {concern.key for concern in concerns}
    query = "SELECT key, category, absent FROM concerns WHERE series = ?"
    for key, category, absent in store.rows(query, scan.series):
        if key in current:
            continue
        # Only a healthy scan speaks against damage.
        absent = absent + 1 if category == "equipment" or condition == "healthy" else 0
        this = "series = ? AND key = ?"
        if absent >= (1 if key == SIZED else clear_scans):
            clear_key(store, scan.series, key, "the latest scans do not show it", scan.id)
            store.rows(f"DELETE FROM concerns WHERE {this}", scan.series, key)
        else:
            change = f"UPDATE concerns SET present = 0, absent = ? WHERE {this}"
            store.rows(change, absent, scan.series, key)
