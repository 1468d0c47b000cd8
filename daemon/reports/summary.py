"""A closed scan as the JSON document that commands print."""

from typing import Any

from ..records import Findings, Indication, Scan, Verdict
from ..store.reader import StoreReader
from . import quantities

_OPEN = Findings(condition="inconclusive", reasons=("the scan has not closed",))


def scan_summary(store: StoreReader, scan_id: int) -> dict[str, Any]:
    scan = store.scan(scan_id)
    origin, findings = scan.provenance, scan.findings or _OPEN
    return {
        "scan": origin.name or str(scan.id),
        "id": scan.id,
        "source": origin.source,
        "campaign": origin.campaign,
        "time": origin.recorded_at or scan.started_at,
        "temperature_c": origin.temperature_c,
        "state": scan.state,
        "condition": findings.condition,
        "alarm": scan.alarm,
        "reasons": findings.reasons,
        **findings.measures,
        "paths": [_flat(verdict) for verdict in store.worst_verdicts(scan_id)],
        "indications": [_flat(found) for found in findings.indications],
    }


def indication_table(scan: Scan) -> dict[str, Any]:
    """Numbered as in the pictures."""
    found = scan.findings.indications if scan.findings else ()
    return quantities.table({"no.": number} | _flat(it) for number, it in enumerate(found, 1))


def _flat(record: Verdict | Indication) -> dict[str, Any]:
    return record.model_dump(exclude_none=True, exclude={"measures"}) | record.measures
