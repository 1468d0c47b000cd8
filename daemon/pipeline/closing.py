"""Commits a scan's conclusion, together with what follows from it."""

from ..records import Conclusion
from ..store.writer import Store


def close_scan(store: Store, scan_id: int, conclusion: Conclusion) -> None:
    scan, findings = store.scan(scan_id), conclusion.findings
    if scan.stopped_because:
        # Damage that was seen stands, but health cannot be told from part of a scan.
        condition = "damaged" if findings.condition == "damaged" else "inconclusive"
        reasons = (f"the scan is incomplete: {scan.stopped_because}", *findings.reasons)
        findings = findings.model_copy(update={"condition": condition, "reasons": reasons})
    alarm = findings.condition == "damaged" or (
        findings.condition == "inconclusive" and store.alarm_stands(scan.series)
    )
    store.close_scan(scan_id, conclusion.model_copy(update={"findings": findings}), alarm)
