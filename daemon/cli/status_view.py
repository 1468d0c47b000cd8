"""Finds a data folder's status, whatever state its service is in, and prints it."""

from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

import click

from ...models.errors import ToneburstError
from ..host import folder_is_locked
from ..service.status import Activity, ScanBrief, State, Status, read_status
from ..store.database import ADDRESS_FILE
from ..store.reader import StoreReader

_PATIENCE_S = 5
_QUIET_S = 30
_COLOURS = {"healthy": "green", "inconclusive": "yellow", "damaged": "red"}


def status_of(folder: Path) -> Status:
    with closing(StoreReader(folder)) as store:
        if not folder_is_locked(folder):
            return read_status(store, Activity(state="stopped", detail="no service is running"))
        if not (folder / ADDRESS_FILE).exists():
            return read_status(store, Activity(state="busy", detail="a command is writing"))
        from ..client import Client, NoService

        try:
            with Client.of(folder, _PATIENCE_S) as client:
                return client.status()
        except ToneburstError as error:
            state: State = "unresponsive" if isinstance(error, NoService) else "busy"
            return read_status(store, Activity(state=state, detail=str(error)))


def print_status(status: Status) -> None:
    def line(title: str, text: str, colour: str | None = None) -> None:
        click.secho(f"{title:<11}{text}".replace("\n", "\n" + " " * 11), fg=colour)

    if status.station:
        line("Station", f"{status.station} ({status.kind}, {status.source or 'not connected'})")
    unwatched = None if status.state in ("idle", "scanning") else "yellow"
    line("Service", ": ".join(filter(None, (status.state, status.detail))), unwatched)
    if status.url:
        line("Dashboard", status.url)
    if status.armed is not None:
        line("Laser", "armed" if status.armed else "not armed")
    if status.prompt:
        line("Operator", f"{status.prompt}\nThen run `toneburst queue answer`.", "yellow")
    if scan := status.current_scan:
        progress = f"{scan.steps_measured} of {scan.steps_planned} steps measured"
        progress += f", {scan.steps_judged} judged"
        if status.state in ("stopped", "waiting", "paused"):
            progress += "; interrupted"
        elif (status.quiet_s or 0) > _QUIET_S:
            progress += f"; nothing new for {status.quiet_s:.0f} s"
        line("Open scan", f"{scan.id} ({scan.source}): {progress}")
    if found := status.structure:
        colour = "red" if status.alarm else _COLOURS[str(found.condition)]
        outlasting = status.alarm and found.condition == "healthy"
        reasons = ("but a damage alarm has not cleared yet",) if outlasting else found.reasons
        line("Structure", "\n".join((_outcome(found), *reasons)), colour)
    else:
        line("Structure", "not known: no scan of the whole plan has finished", "yellow")
    if status.last_scan and status.last_scan != found:
        line("Last scan", _outcome(status.last_scan))
    for alarm in status.alarms:
        seen = f" (acknowledged by {alarm.acknowledged_by})" if alarm.acknowledged_at else ""
        colour = "red" if alarm.category == "damage" else "yellow"
        since = f"since {_local(alarm.raised_at)}{seen}; {alarm.clears}"
        title = f"{alarm.id}, {alarm.category} ({alarm.key})"
        line("ALARM", f"{title}: {alarm.message}\n{since}", colour)
    if not status.alarms:
        line("Alarms", "none")
    for fault in status.equipment.faults.values():
        if all(fault != alarm.message for alarm in status.alarms):
            line("Fault", fault, "yellow")
    for run in status.queue:
        line("Queue", f"run {run.id} ({run.campaign or 'whole plan'}): {run.state}")
    for it in status.campaigns:
        parts = [f"{it.name} ({it.schedule})"]
        if it.next_runs:
            parts.append(f"next at {_local(it.next_runs[0].isoformat())}")
        if it.expected_duration_s:
            parts.append(f"takes about {timedelta(seconds=round(it.expected_duration_s))}")
        line("Campaign", ", ".join(parts))
    scans = "1 scan" if status.scans == 1 else f"{status.scans} scans"
    line("Stored", f"{scans}, with {status.free_mb / 1000:.1f} GB free")


def _outcome(scan: ScanBrief) -> str:
    age = datetime.now(UTC) - datetime.fromisoformat(str(scan.finished_at))
    old = f", {age.days} days ago" if age.days > 1 else ""
    about = ", ".join(filter(None, (scan.source, scan.campaign)))
    return f"{scan.condition} in scan {scan.id} ({about}), at {_local(scan.finished_at)}{old}"


def _local(time: str | None) -> str | None:
    return time and f"{datetime.fromisoformat(time).astimezone():%F %T %Z}"
