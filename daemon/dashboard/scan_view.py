"""A scan, open or closed, ready to draw."""

from typing import Any

import numpy as np

from ..monitoring import blind_stretches
from ..records import Map, Verdict
from ..reports import quantities
from ..reports.history import lines_of_scan
from ..reports.summary import indication_table
from ..store.reader import StoreReader
from .waveform_view import listed


def scan_view(store: StoreReader, scan_id: int) -> dict[str, Any]:
    scan, (line,) = store.scan(scan_id), lines_of_scan(store, scan_id)
    findings, maps = scan.findings, store.maps(scan_id)
    verdicts = store.worst_verdicts(scan_id, "final" if findings else "provisional")
    by_path = {verdict.path: verdict for verdict in verdicts}
    corrected = {verdict.path: verdict.label for verdict in store.verdicts(scan_id, "operator")}
    return line | {
        "closed": findings is not None,
        "last_verdict": store.rows("SELECT coalesce(max(id), 0) FROM verdicts")[0][0],
        "reasons": findings.reasons if findings else (),
        "figures": quantities.figures(line["measures"]),
        "paths": [
            {
                "path": path,
                "ends_mm": target.tx_mm and target.rx_mm and (target.tx_mm, target.rx_mm),
                "corrected": corrected.get(path),
                **(verdict_view(by_path[path]) if path in by_path else {}),
            }
            for path, target in store.planned_paths(scan_id).items()
        ],
        "indications": findings.indications if findings else (),
        "indication_table": indication_table(scan),
        "blind_m": blind_stretches.from_measures(line["measures"], "m"),
        "maps": [_map_view(name, it) for name, it in maps.items() if len(it.values) > 1],
        "curves": [
            {"name": name, "x": it.x_mm, "values": listed(it.values[0])}
            for name, it in maps.items()
            if len(it.values) == 1
        ],
    }


def verdicts_since(store: StoreReader, scan_id: int, after: int) -> dict[str, Any]:
    query = "SELECT id, verdict FROM verdicts WHERE scan = ? AND stage = 'provisional' AND id > ?"
    rows = store.rows(f"{query} ORDER BY id", scan_id, after)
    newest = "SELECT path FROM waveforms WHERE scan = ? ORDER BY step DESC LIMIT 1"
    return {
        "latest_path": next((path for (path,) in store.rows(newest, scan_id)), None),
        "last_verdict": rows[-1]["id"] if rows else after,
        "verdicts": [verdict_view(Verdict.model_validate_json(row["verdict"])) for row in rows],
    }


def verdict_view(verdict: Verdict) -> dict[str, Any]:
    return {
        "path": verdict.path,
        "label": verdict.label,
        "severity": verdict.severity,
        "detail": verdict.reason or quantities.value_text("confidence", verdict.confidence),
    }


def _map_view(name: str, image: Map) -> dict[str, Any]:
    finite = image.values[np.isfinite(image.values)]
    return {
        "name": name,
        "label": quantities.heading(name),
        "x": image.x_mm,
        "y": image.y_mm,
        "range": (float(finite.min(initial=0)), float(finite.max(initial=0)) or 1.0),
        "values": listed(image.values),
    }
