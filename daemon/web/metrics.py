"""The health endpoint and Prometheus metrics."""

from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import get_args

from fastapi import APIRouter, Response
from fastapi.responses import JSONResponse
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from ..monitoring.alarms import Category
from ..records import Condition
from ..service.status import State, Status, read_status
from .context import Reader, TheService

router = APIRouter(tags=["monitoring"])


@router.get("/health")
def health(service: TheService) -> JSONResponse:
    """503 while the service is stuck or has a fault. It says nothing of the structure."""
    activity = service.activity()
    faults = activity.equipment.faults
    well = not faults and activity.state not in ("starting", "unresponsive")
    return JSONResponse(
        {"ok": well, "state": activity.state, "faults": faults}, 200 if well else 503
    )


@router.get("/metrics", response_class=Response)
def metrics(service: TheService, store: Reader) -> Response:
    figures = _Figures(read_status(store, service.activity()))
    return Response(generate_latest(figures), media_type=CONTENT_TYPE_LATEST)


class _Figures(Collector):
    def __init__(self, status: Status) -> None:
        self._status = status

    def collect(self) -> Iterator[GaugeMetricFamily]:
        it, last, gauge = self._status, self._status.structure, self._gauge
        states = {state: state == it.state for state in get_args(State)}
        yield gauge("state", "1 for the service's state", states, "state")
        alarms = {key: sum(a.category == key for a in it.alarms) for key in get_args(Category)}
        yield gauge("alarms", "Standing alarms", alarms, "category")
        yield gauge("fault", "1 for each fault", dict.fromkeys(it.equipment.faults, 1), "fault")
        yield gauge("scans_stored", "Scans in the data folder", {"": it.scans})
        yield gauge("queue_runs", "Runs waiting or in hand", {"": len(it.queue)})
        yield gauge("disk_free_bytes", "Free space for the data folder", {"": it.free_mb * 1e6})
        coming = {c.name: c.next_runs[0].timestamp() for c in it.campaigns if c.next_runs}
        yield gauge("next_run_timestamp_seconds", "Each campaign's next run", coming, "campaign")
        if scan := it.current_scan:
            steps = {
                key: getattr(scan, f"steps_{key}") for key in ("planned", "measured", "judged")
            }
            yield gauge("scan_steps", "Steps of the open scan", steps, "stage")
        if last and last.finished_at:
            closed_s = datetime.fromisoformat(last.finished_at).timestamp()
            outcome = {key: key == last.condition for key in get_args(Condition)}
            yield gauge("condition", "1 for the structure's condition", outcome, "condition")
            yield gauge("condition_timestamp_seconds", "When that was found", {"": closed_s})

    def _gauge(
        self, name: str, meaning: str, values: Mapping[str, float], *label: str
    ) -> GaugeMetricFamily:
        family = GaugeMetricFamily(
            f"toneburst_{name}", meaning, labels=["station", "source", *label]
        )
        for key, value in values.items():
            family.add_metric([self._status.station or "", self._status.source or "", key], value)
        return family
