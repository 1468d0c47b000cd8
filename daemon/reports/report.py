"""The inspection report: one self-contained, printable HTML file."""

import base64
from collections import Counter, defaultdict
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
import yaml

from ...models.errors import BadInput
from ..monitoring.alarms import Alarm, list_alarms
from ..records import UNKNOWN, Scan
from ..store.reader import StoreReader
from . import quantities
from .history import trends
from .picture import as_png, new_figure, scan_picture
from .summary import indication_table

_MOST_SCANS_LISTED = 100
_MOST_TRENDS = 4
_MARKS = {
    "healthy": ("o", "#0072b2"),
    "inconclusive": ("s", "#999999"),
    "damaged": ("^", "#d55e00"),
}


def report_html(store: StoreReader, lines: list[dict[str, Any]]) -> str:
    """`lines` are those of `history.scan_lines`: one scan, or a period's, oldest first."""
    by_series = defaultdict(list)
    for line in lines:
        by_series[line["series"]].append(line)
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__name__.rpartition(".")[0]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters |= {"time": _time_text, "sentence": lambda it: it[:1].upper() + it[1:]}
    return environment.get_template("report.html").render(
        series=[_series(store, its_lines) for its_lines in by_series.values()],
        unmeasured=sorted({line["source"] for line in lines} - {"measured"}),
        written_at=datetime.now(UTC).isoformat(),
        version=version("toneburst"),
    )


def write_report(store: StoreReader, lines: list[dict[str, Any]], file: Path | None = None) -> Path:
    first, last = lines[0]["id"], lines[-1]["id"]
    name = f"scan-{last}.html" if first == last else f"scans-{first}-{last}.html"
    file, html = file or store.folder / "reports" / name, report_html(store, lines)
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(html, encoding="utf-8")
    except OSError as error:
        raise BadInput(f"{file}: {error.strerror}; name another file with --out") from None
    return file


def _series(store: StoreReader, lines: list[dict[str, Any]]) -> dict[str, Any]:
    first, last = lines[0], lines[-1]
    # A period that ends on a doubtful scan must still show the damage seen before it.
    damaged = [line for line in lines if line["condition"] == "damaged"]
    detailed = {line["id"]: line for line in (last, *damaged[-1:])}
    changes = [
        line
        for before, line in zip([None, *lines], lines, strict=False)
        if len(lines) <= _MOST_SCANS_LISTED
        or not before
        or before["condition"] != line["condition"]
    ]
    scans = [_scan(store, line) for line in detailed.values()]
    return {
        "first": first,
        "last": scans[0],
        "count": len(lines),
        "conditions": Counter(line["condition"] for line in lines).most_common(),
        "listed": changes[-_MOST_SCANS_LISTED:],
        "trends": _data_url(_trend_picture(lines)),
        "alarms": _alarms(store, store.scan(last["id"]), since=first["started_at"]),
        "scans": scans,
    }


def _alarms(store: StoreReader, scan: Scan, since: str) -> list[Alarm]:
    """Those that stood at some time from `since` to the scan's end.

    A campaign over part of a structure has a series of its own, and its report must not keep
    quiet about the rest.
    """
    origin, series = scan.provenance, {None, scan.series}
    if origin.source != "replayed":
        query = "SELECT id FROM series WHERE source = ? AND instr(station || '/', ? || '/') = 1"
        series.update(it for (it,) in store.rows(query, origin.source, origin.station["name"]))
    return [
        alarm
        for alarm in list_alarms(store, include_cleared=True)
        if alarm.series in series
        and alarm.raised_at <= (scan.finished_at or scan.started_at)
        and (alarm.cleared_at is None or alarm.cleared_at >= since)
    ]


def _scan(store: StoreReader, line: dict[str, Any]) -> dict[str, Any]:
    scan, verdicts = store.scan(line["id"]), store.worst_verdicts(line["id"])
    not_judged = defaultdict(list)
    for verdict in verdicts:
        if verdict.label == UNKNOWN:
            not_judged[verdict.reason or "no reason was given"].append(verdict.path)
    judged = {verdict.path for verdict in verdicts}
    for path in store.planned_paths(scan.id):
        if path not in judged:
            not_judged["not measured" if scan.findings else "the scan has not closed"].append(path)
    settings = {key: it for key, it in scan.provenance.station.items() if it and key != "file"}
    if scan.provenance.source != "simulated":
        settings.pop("simulation", None)
    alarms = _alarms(store, scan, since=scan.finished_at or scan.started_at)
    elsewhere = any(it.category == "damage" and it.series != scan.series for it in alarms)
    return line | {
        "alarm": scan.alarm or elsewhere,
        "provenance": scan.provenance,
        "reasons": scan.findings.reasons if scan.findings else ("the scan has not closed",),
        "figures": quantities.figures(line["measures"]),
        "indications": indication_table(scan),
        "picture": _data_url(scan_picture(store, scan.id)),
        "labels": Counter(verdict.label for verdict in verdicts).most_common(),
        "not_judged": dict(not_judged),
        "corrections": store.verdicts(scan.id, "operator"),
        "settings": yaml.safe_dump(
            _without_nulls(settings),
            sort_keys=False,
            default_flow_style=None,
            allow_unicode=True,
            width=44,
        ),
    }


def _trend_picture(lines: list[dict[str, Any]]) -> bytes | None:
    if not (shown := trends(lines)[:_MOST_TRENDS]):
        return None
    figure = new_figure(height_in=0.9 + 1.5 * len(shown))
    column = figure.subplots(len(shown), sharex=True, squeeze=False)[:, 0]
    conditions = {line["id"]: line["condition"] for line in lines}
    for axes, trend in zip(column, shown, strict=True):
        axes.plot(trend.scans, trend.values, color="#bbbbbb", lw=0.8)
        if any(trend.thresholds):
            thresholds = np.array(trend.thresholds, float)
            axes.plot(trend.scans, thresholds, "_--", color="#d55e00", lw=0.8, label="threshold")
        for condition, (marker, colour) in _MARKS.items():
            pairs = zip(trend.scans, trend.values, strict=True)
            if points := [pair for pair in pairs if conditions[pair[0]] == condition]:
                axes.plot(*zip(*points, strict=True), marker, color=colour, ms=4, label=condition)
        axes.set_ylabel(quantities.heading(trend.name).replace(" (", "\n("))
        axes.set_ylim(trend.plot_range)
        axes.ticklabel_format(useOffset=False)
    column[0].legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=4, frameon=False)
    column[0].set_title(f"{lines[0]['source']} data", loc="right", size=10)
    column[-1].set_xlabel("Scan")
    column[-1].locator_params(axis="x", integer=True)
    return as_png(figure)


def _without_nulls(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_nulls(it) for key, it in value.items() if it is not None}
    return [_without_nulls(it) for it in value] if isinstance(value, list) else value


def _data_url(png: bytes | None) -> str | None:
    return f"data:image/png;base64,{base64.b64encode(png).decode()}" if png else None


def _time_text(time: str) -> str:
    """A recording's own time is whatever its author typed."""
    try:
        return datetime.fromisoformat(time).strftime("%Y-%m-%d %H:%M %Z").strip()
    except ValueError:
        return time
