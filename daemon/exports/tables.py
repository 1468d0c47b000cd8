"""A scan's waveforms and results as flat rows."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ..data import ScanData
from ..recordings.recording import RecordedScan
from ..recordings.stored import recorded_scan
from ..reports.summary import flat_row

Rows = list[dict[str, Any]]
RESULTS = ("scans", "paths", "indications")
_TEXT = {"label", "operator_label", "reason", "note", "fault", "stopped_because", "model_sha256"}


def result_tables(scan: ScanData) -> dict[str, Rows]:
    """Every row says which scan it is from, and whether that was measured."""
    mark = {"scan": scan.id, "source": scan.source}
    corrected = {
        (it.header.target.path, frequency_hz): it.label
        for it in scan.waveforms
        for frequency_hz in (None, it.header.target.frequency_hz)
        if it.label
    }
    return {
        "scans": [mark | scan_row(scan)],
        "paths": [
            mark
            | flat_row(it, exclude_none=False)
            | {"operator_label": corrected.get((it.path, it.frequency_hz))}
            for it in scan.verdicts
        ],
        "indications": [mark | flat_row(it, exclude_none=False) for it in scan.indications],
    }


def scan_row(scan: ScanData) -> dict[str, Any]:
    record, origin, recorded = scan.record, scan.record.provenance, as_recorded(scan)
    return {
        "name": recorded.name,
        "station": origin.station["name"],
        "series": record.series,
        "time": recorded.recorded_at,
        "temperature_c": recorded.temperature_c,
        "state": record.state,
        "stopped_because": recorded.stopped_because,
        "condition": scan.condition,
        "alarm": int(record.alarm),
        "reasons": "; ".join(record.findings.reasons if record.findings else ()),
        "instruments": "; ".join(f"{name}: {it}" for name, it in origin.instruments.items()),
        "model_sha256": origin.model_sha256,
        "software_version": origin.software_version,
        **(record.findings.measures if record.findings else {}),
    }


def waveform_rows(scan: ScanData) -> Rows:
    rows = []
    for waveform in scan.waveforms:
        header, target = waveform.header, waveform.header.target
        ends = {
            f"{end}_{axis}_mm": point[index] if point else None
            for end, point in (("tx", target.tx_mm), ("rx", target.rx_mm))
            for index, axis in enumerate("xy")
        }
        rows.append(
            target.model_dump(include={"path", "channel", "frequency_hz"})
            | header.time.model_dump()
            | ends
            | header.quality.model_dump(exclude={"shots_rejected"})
            | {"temperature_c": header.temperature_c, "label": waveform.label}
        )
    return rows


def as_recorded(scan: ScanData) -> RecordedScan:
    """Without the data folder's place on this machine."""
    return recorded_scan(Path(), scan.record, scan.waveforms)


def as_columns(rows: Sequence[dict[str, Any]]) -> Iterator[tuple[str, Any]]:
    """Arrays of numbers or of text, where what is missing is NaN or empty."""
    for name in dict.fromkeys(key for row in rows for key in row):
        values = [row.get(name) for row in rows]
        if name in _TEXT or any(isinstance(value, str) for value in values):
            yield name, np.array([value or "" for value in values], object)
        else:
            yield name, np.array(values, float)
