"""A scan of a folder that a service holds: it is queued there, and followed."""

import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import click

from ...models.errors import BadInput, ToneburstError
from ..client import Client
from ..records import Event
from ..service.queue import Run
from ..service.station_file import fingerprint
from ..station.schema import Station

# Long enough for the service to take up a file that was saved a moment ago.
_RELOAD_S = 5


def scan_through_service(
    data: Path,
    station: Station,
    simulate: bool,
    show: Callable[[Event], None],
    campaign: str | None,
) -> int:
    """Returns the closed scan's id. Ctrl-C cancels the run."""
    with Client.of(data) as service:
        deadline_s = time.monotonic() + _RELOAD_S
        while (status := service.status()).fingerprint != fingerprint(station, simulate):
            if time.monotonic() > deadline_s:
                raise BadInput(
                    f"{data}: its service runs other settings than {station.file}; match its "
                    "file, --simulate and model, or choose another data folder"
                )
            time.sleep(0.2)
        run = service.run_now(campaign)
        click.echo(f"Queued as run {run.id} in the service at {status.url}.", err=True)
        try:
            run = _follow(service, run, status.last_event, show)
        except KeyboardInterrupt:
            with suppress(BadInput):  # it has just ended
                service.cancel(run.id)
            raise ToneburstError(f"stopped: run {run.id} was cancelled") from None
    if run.state != "done" or run.scan is None:
        raise ToneburstError(f"run {run.id}: {run.explanation or run.state}")
    return run.scan


def _follow(service: Client, run: Run, after: int, show: Callable[[Event], None]) -> Run:
    said = None
    while run.open:
        time.sleep(0.2)
        status = service.status()
        run = service.run(run.id)
        for event in service.events(after):
            if event.id <= status.last_event:
                after = event.id
                if run.scan and event.scan == run.scan:
                    show(event)
        held = f"{status.state}: {status.detail}" if status.state in ("waiting", "paused") else None
        news = f"{status.prompt} Then run `toneburst queue answer`." if status.prompt else held
        if news and news != said:
            click.echo(news, err=True)
        said = news
    return run
