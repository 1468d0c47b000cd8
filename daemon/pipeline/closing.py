"""Commits a scan's conclusion, together with what follows from it."""

from ..monitoring.alarms import list_alarms
from ..monitoring.baselines import current_baseline, set_first_baseline
from ..monitoring.concerns import lingering_change, update_alarms
from ..monitoring.settings import MonitoringSettings
from ..monitoring.trends import record_indices, with_growth
from ..records import Concern, Conclusion, Findings, Scan
from ..store.writer import Store


def close_scan(store: Store, scan_id: int, conclusion: Conclusion) -> None:
    scan, findings = store.scan(scan_id), conclusion.findings
    settings = MonitoringSettings(**scan.provenance.station.get("monitoring", {}))
    if scan.stopped_because:
        # Damage that was seen stands, but health cannot be told from part of a scan.
        condition = "damaged" if findings.condition == "damaged" else "inconclusive"
        reasons = (f"the scan is incomplete: {scan.stopped_because}", *findings.reasons)
        findings = findings.model_copy(update={"condition": condition, "reasons": reasons})
    elif findings.condition == "healthy" and (doubt := lingering_change(store, scan, findings)):
        findings = findings.model_copy(update={"condition": "inconclusive", "reasons": (doubt,)})

    with store.transaction():
        record_indices(store, scan, conclusion.verdicts)
        indications = tuple(with_growth(store, scan, it) for it in findings.indications)
        findings = findings.model_copy(update={"indications": indications})
        concerns = [*conclusion.concerns, *_unjudged(store, scan, findings, settings)]
        update_alarms(store, scan, findings, concerns, settings.confirm_scans)
        alarm = bool(list_alarms(store, scan.series, "damage"))
        store.close_scan(scan_id, conclusion.model_copy(update={"findings": findings}), alarm)
        set_first_baseline(store, scan.series, settings)


def _unjudged(
    store: Store, scan: Scan, findings: Findings, settings: MonitoringSettings
) -> list[Concern]:
    """A station that keeps failing to judge is as blind as one that is off."""
    only_looked_at = scan.provenance.source == "replayed" and not current_baseline(
        store, scan.series
    )
    if findings.condition != "inconclusive" or only_looked_at:
        return []
    scans = settings.inconclusive_scans
    message = f"{scans} scans in a row are inconclusive: {'; '.join(findings.reasons)}"
    return [Concern(category="equipment", key="inconclusive", message=message, scans=scans)]
