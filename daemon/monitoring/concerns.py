"""Raises an alarm when its concern has lasted, and clears it when the concern has stayed away."""

import math
from collections.abc import Sequence

from ..records import CHANGE, SOUND_LABELS, Concern, Findings, Scan
from ..store.writer import Store
from .alarms import clear_key, list_alarms, raise_alarm, renew_alarm
from .baselines import current_baseline
from .clearing import scans_to_clear

CHANGED_PATHS = "changed_paths"

_GONE_SHARE = 0.7
_GROWN = 1.5


def lingering_change(store: Store, scan: Scan, findings: Findings) -> str | None:
    """Thresholds widen away from the baselines, and that alone must not clear an alarm."""
    for alarm in list_alarms(store, scan.series, "damage"):
        if alarm.key == CHANGE and alarm.scan and (then := store.scan(alarm.scan)).findings:
            raised_at = then.findings.measures.get("index", math.inf)
            lingers = findings.measures.get("index", 0) > _GONE_SHARE * raised_at
            # Only a baseline that has taken in a later scan has accepted the change.
            baseline = current_baseline(store, scan.series)
            if lingers and baseline and max(baseline.scans) < then.id:
                return (
                    f"the index has hardly fallen since it raised alarm {alarm.id}; clear that if "
                    "you know the structure to be sound"
                )
    return None


def update_alarms(
    store: Store, scan: Scan, findings: Findings, concerns: Sequence[Concern], clear_scans: int
) -> None:
    for concern in concerns:
        ((present,),) = store.rows(
            "INSERT INTO concerns VALUES (?, ?, ?, 1, 0) ON CONFLICT DO UPDATE"
            " SET present = present + 1, absent = 0 RETURNING present",
            *(scan.series, concern.key, concern.category),
        )
        if present >= concern.scans:
            about = scan.series, concern.category, concern.key
            alarm = raise_alarm(store, *about, concern.message, scan.id)
            then = store.scan(alarm.scan).findings if alarm.scan else None
            if concern.category == "damage" and then and _is_worse(findings, then):
                renew_alarm(store, alarm.id, f"it has got worse: {concern.message}", scan.id)
    if scan.stopped_because:
        return  # Part of a scan cannot show that anything has gone.

    current = {concern.key for concern in concerns}
    query = "SELECT key, category, absent FROM concerns WHERE series = ?"
    for key, category, absent in store.rows(query, scan.series):
        if key in current:
            continue
        # Only a healthy scan speaks against damage.
        absent = absent + 1 if category == "equipment" or findings.condition == "healthy" else 0
        this = "series = ? AND key = ?"
        if absent >= scans_to_clear(key, clear_scans):
            clear_key(store, scan.series, key, "the latest scans do not show it", scan.id)
            store.rows(f"DELETE FROM concerns WHERE {this}", scan.series, key)
        else:
            change = f"UPDATE concerns SET present = 0, absent = ? WHERE {this}"
            store.rows(change, absent, scan.series, key)


def _is_worse(now: Findings, then: Findings) -> bool:
    """A known defect's alarm must not hide a second defect, or its own growth."""
    new, old = (
        [it for it in each.indications if it.label not in SOUND_LABELS] for each in (now, then)
    )
    # An image may not part a second defect from the first, and a bare recording locates none.
    spread = now.measures.get(CHANGED_PATHS, 0) > 2 * max(then.measures.get(CHANGED_PATHS, 0), 1)
    louder = not new and now.measures.get("index", 0) > 2 * then.measures.get("index", math.inf)
    if spread or louder or len(new) > len(old):
        return True
    return any(
        max((getattr(it, size) or 0 for it in new), default=0)
        > _GROWN * max((getattr(it, size) or math.inf for it in old), default=math.inf)
        for size in ("depth_mm", "diameter_mm", "cross_section_percent")
    )
