"""A closed scan as the JSON document that commands print."""

from typing import Any

from ..records import SOUND_LABELS, Findings, Indication, Scan, Verdict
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
        "paths": [flat_row(verdict) for verdict in store.worst_verdicts(scan_id)],
        "indications": [flat_row(found) for found in findings.indications],
    }


def indication_table(scan: Scan) -> dict[str, Any]:
    """`flagged` tells each row that may be damage from a weld or an end."""
    found = scan.findings.indications if scan.findings else ()
    table = quantities.table({"no.": number} | flat_row(it) for number, it in enumerate(found, 1))
    return table | {"flagged": [it.label not in SOUND_LABELS for it in found]}


def flat_row(record: Verdict | Indication, exclude_none: bool = True) -> dict[str, Any]:
    """With its measures beside its other fields."""
    return record.model_dump(exclude_none=exclude_none, exclude={"measures"}) | record.measures
