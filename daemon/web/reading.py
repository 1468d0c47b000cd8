"""Routes that only read."""

from typing import Annotated, Any

from fastapi import APIRouter, Query

from ..monitoring.alarms import Alarm, list_alarms
from ..reports.summary import scan_summary
from ..service.queue import Run, get_run
from ..service.status import ScanBrief, ScanPage, Status, read_status
from ..store.reader import LARGEST_ID
from .context import Reader, TheService

router = APIRouter(prefix="/api", tags=["reading"])


@router.get("/status")
def status(service: TheService, store: Reader) -> Status:
    return read_status(store, service.activity())


@router.get("/scans")
def scans(
    store: Reader,
    limit: Annotated[int, Query(ge=1, le=1000)] = 50,
    before: Annotated[int | None, Query(ge=1, le=LARGEST_ID)] = None,
) -> ScanPage:
    """Newest first."""
    found = store.latest_scans(limit + 1, before)
    return ScanPage(
        scans=tuple(map(ScanBrief.of, found[:limit])),
        next_before=found[limit - 1].id if found[limit:] else None,
    )


@router.get("/scans/{scan_id}")
def scan(scan_id: int, store: Reader) -> dict[str, Any]:
    """As `toneburst scan --json` prints it."""
    with store.snapshot():
        return scan_summary(store, scan_id)


@router.get("/runs/{run_id}")
def run(run_id: int, store: Reader) -> Run:
    return get_run(store, run_id)


@router.get("/alarms")
def alarms(store: Reader, include_cleared: bool = False) -> list[Alarm]:
    return list_alarms(store, include_cleared=include_cleared)
