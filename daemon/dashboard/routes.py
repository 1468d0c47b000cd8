"""The dashboard's page, and the views that only it uses."""

from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query
from fastapi import Path as InPath
from fastapi.responses import FileResponse, HTMLResponse

from ...models.errors import BadInput
from .. import kinds
from ..monitoring.baselines import current_baseline
from ..records import Verdict
from ..reports import history, quantities
from ..service.changes import Signed, TraceRequest
from ..store.reader import LARGEST_ID
from ..store.writer import Store
from ..web.access import needs_token
from ..web.context import Reader, TheService
from .path_view import correctable_labels, path_view
from .scan_view import scan_view, verdicts_since
from .waveform_view import waveform_view

_STATIC = Path(__file__).with_name("static")
_FILES = {it.relative_to(_STATIC).as_posix(): it for it in _STATIC.rglob("*") if it.is_file()}
# The browser itself then refuses any request off the machine, and any script that text smuggles in.
_HEADERS = {"Content-Security-Policy": "default-src 'self'", "Cache-Control": "no-cache"}
_PAGE = 100

ScanId = Annotated[int, InPath(ge=1, le=LARGEST_ID)]
Id = Annotated[int, Query(ge=0, le=LARGEST_ID)]

router = APIRouter(include_in_schema=False)


class Correction(Signed):
    path: str
    label: str
    note: str = ""

    def apply(self, store: Store, scan_id: int) -> None:
        labels = correctable_labels(store.scan(scan_id))
        if self.label not in labels or not store.waveforms(scan_id, self.path):
            raise BadInput(f"name a measured path of the scan, and one of: {', '.join(labels)}")
        reason = f"{self.by}: {self.note}" if self.note else self.by
        store.add_operator_verdict(
            scan_id, Verdict(path=self.path, label=self.label, confidence=1, reason=reason)
        )


@router.get("/")
def page() -> FileResponse:
    return static("index.html")


@router.get("/static/{name:path}")
def static(name: str) -> FileResponse:
    if name not in _FILES:
        raise BadInput("there is no such file")
    return FileResponse(_FILES[name], headers=_HEADERS)


@router.get("/api/views/history")
def whole_history(store: Reader, series: Id = 0) -> dict[str, Any]:
    with store.snapshot():
        series = series or next((scan.series for scan in store.latest_scans(1)), 0)
        baseline = current_baseline(store, series)
        lines = history.scan_lines(store, "series = ? ORDER BY id", series)
        return older_scans(store, series) | {
            "series": series,
            "all_series": [dict(row) for row in store.rows("SELECT * FROM series ORDER BY id")],
            "baseline": baseline.scans if baseline else (),
            "trends": [
                {
                    "label": quantities.heading(it.name),
                    "scans": it.scans,
                    "values": it.values,
                    "thresholds": it.thresholds,
                    "range": it.plot_range,
                }
                for it in history.trends(lines)
            ],
        }


@router.get("/api/views/scans")
def older_scans(store: Reader, series: Id, before: Id = LARGEST_ID) -> dict[str, Any]:
    chosen = "series = ? AND id < ? ORDER BY id DESC LIMIT ?"
    lines = history.scan_lines(store, chosen, series, before, _PAGE + 1)
    return {"lines": lines[:_PAGE], "more": len(lines) > _PAGE}


@router.get("/api/views/scans/{scan_id}")
def scan(store: Reader, scan_id: ScanId) -> dict[str, Any]:
    with store.snapshot():
        return scan_view(store, scan_id)


@router.get("/api/views/scans/{scan_id}/verdicts")
def new_verdicts(store: Reader, scan_id: ScanId, after: Id) -> dict[str, Any]:
    return verdicts_since(store, scan_id, after)


@router.get("/api/views/scans/{scan_id}/path")
def path(store: Reader, scan_id: ScanId, name: str) -> dict[str, Any]:
    with store.snapshot():
        return path_view(store, scan_id, name)


@router.post("/api/views/scans/{scan_id}/corrections", dependencies=[Depends(needs_token)])
def correct(service: TheService, scan_id: ScanId, body: Correction) -> None:
    service.call(lambda store: body.apply(store, scan_id))


@router.get("/api/views/paths")
def paths(service: TheService) -> list[str]:
    steps = kinds.plan_for(service.station).next_steps(0, ())
    return list(dict.fromkeys(target.path for step in steps for target in step.targets))


@router.post("/api/views/trace", dependencies=[Depends(needs_token)])
def trace(service: TheService, body: TraceRequest) -> list[dict[str, Any]]:
    return [waveform_view(it) for it in service.trace(body.path, body.frequency_hz)]


@router.get("/api/views/report")
def report(store: Reader, scan: Id = 0, series: Id = 0) -> HTMLResponse:
    # matplotlib is loaded only once a report is wanted.
    from ..reports.report import report_html

    with store.snapshot():
        if series:
            lines = history.lines_of_period(store, None, None, series)
        else:
            lines = history.lines_of_scan(store, scan or None)
        return HTMLResponse(report_html(store, lines))
