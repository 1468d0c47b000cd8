"""Routes that move, fire or change something."""

from fastapi import APIRouter, Depends

from ..monitoring.alarms import Alarm
from ..monitoring.baselines import Baseline
from ..service.changes import (
    Acknowledgement,
    Answer,
    BaselineChange,
    Clearing,
    RunRequest,
    Signed,
    Trace,
    TraceRequest,
)
from ..service.controls import Controls
from ..service.queue import Run
from .access import needs_token
from .context import TheService

router = APIRouter(prefix="/api", tags=["commands"], dependencies=[Depends(needs_token)])


@router.post("/runs")
def run_now(service: TheService, body: RunRequest | None = None) -> Run:
    """Adds a run to the end of the queue."""
    return service.run_now(body.campaign if body else None)


@router.post("/runs/{run_id}/cancel")
def cancel(run_id: int, service: TheService) -> Run:
    """What was measured is kept and judged, as an aborted scan."""
    return service.hold(lambda controls: controls.cancel(run_id))


@router.post("/pause", status_code=204)
def pause(service: TheService) -> None:
    """Turns the source off, and holds the scan in hand and the queue."""
    service.hold(Controls.pause)


@router.post("/resume", status_code=204)
def resume(service: TheService) -> None:
    service.call(lambda _: service.controls.resume())


@router.post("/arm", status_code=204)
def arm(body: Signed, service: TheService) -> None:
    """Lets scheduled and resumed scans fire a real laser."""
    service.call(lambda _: service.controls.arm(body.by))


@router.post("/disarm", status_code=204)
def disarm(service: TheService) -> None:
    service.hold(Controls.disarm)


@router.post("/answer", status_code=204)
def answer(body: Answer, service: TheService) -> None:
    """Confirms that what the prompt asks for is done."""
    service.call(lambda _: service.controls.answer(body.prompt))


@router.post("/trace")
def trace(body: TraceRequest, service: TheService) -> list[Trace]:
    """Measures one path once and stores nothing. There is one trace for each of its channels."""
    return [
        Trace(
            target=it.target,
            quality=it.quality,
            sample_rate_hz=it.time.sample_rate_hz,
            t0_s=it.time.t0_s,
            volts=it.volts.tolist(),
        )
        for it in service.trace(body.path, body.frequency_hz)
    ]


@router.post("/alarms/{alarm_id}/acknowledge")
def acknowledge(alarm_id: int, body: Acknowledgement, service: TheService) -> Alarm:
    return service.call(lambda store: body.apply(store, alarm_id))


@router.post("/alarms/{alarm_id}/clear")
def clear(alarm_id: int, body: Clearing, service: TheService) -> Alarm:
    return service.call(lambda store: body.apply(store, alarm_id))


@router.post("/baselines")
def change_baseline(body: BaselineChange, service: TheService) -> Baseline:
    return service.call(body.apply)
