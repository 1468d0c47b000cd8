from pathlib import Path
from typing import TYPE_CHECKING

import click

from ....models.errors import BadInput
from ..options import data_option, json_option, print_json
from ..signing import by_option

if TYPE_CHECKING:
    from ...client import Client


@click.group()
def queue() -> None:
    """Control a running service's queue. `status` lists it."""


def _service(data: Path) -> "Client":
    from ...client import Client

    return click.get_current_context().with_resource(Client.of(data))


@queue.command()
@click.argument("campaign", required=False)
@data_option
@json_option
def run(campaign: str | None, data: Path, as_json: bool) -> None:
    """Queue a campaign now, or the station's whole plan."""
    service = _service(data)
    queued = service.run_now(campaign)
    if as_json:
        print_json(queued.model_dump(mode="json"))
    else:
        click.echo(f"Run {queued.id} is queued.")
        if (status := service.status()).paused:
            click.echo("The queue is paused until `toneburst queue resume`.")
        elif status.armed is False:
            click.echo("The laser fires now if it is free. A run that has to wait needs arming.")


@queue.command()
@click.argument("run_id", metavar="[RUN]", type=int, required=False)
@data_option
def cancel(run_id: int | None, data: Path) -> None:
    """Cancel a run; by default the first. What it measured is kept."""
    service = _service(data)
    if run_id is None:
        if not (waiting := service.status().queue):
            raise BadInput(f"{data}: the queue is empty, so there is nothing to cancel")
        run_id = waiting[0].id
    click.echo(f"Run {service.cancel(run_id).id} is cancelled.")


@queue.command()
@data_option
def pause(data: Path) -> None:
    """Turn the source off, and hold the scan in hand and the queue."""
    _service(data).pause()
    click.echo("Paused.")


@queue.command()
@data_option
def resume(data: Path) -> None:
    """Carry on after `pause` or `safe`."""
    _service(data).resume()
    click.echo("Resumed.")


@queue.command()
@data_option
@by_option
def arm(data: Path, by: str) -> None:
    """Let scheduled and resumed scans fire a real laser."""
    _service(data).arm(by)
    click.echo("Armed: the laser may now fire without warning.")


@queue.command()
@data_option
def disarm(data: Path) -> None:
    """Take the arming back, and hold the scan in hand."""
    service = _service(data)
    if service.status().armed is None:
        raise BadInput(f"{data}: this station fires without arming; `queue pause` stops it")
    service.disarm()
    click.echo("Disarmed.")


@queue.command()
@data_option
def answer(data: Path) -> None:
    """Confirm that what the open prompt asks for is done."""
    service = _service(data)
    if not (prompt := service.status().prompt):
        raise BadInput(f"{data}: the service is asking nothing")
    service.answer(prompt)
    click.echo(f"Confirmed: {prompt}")
