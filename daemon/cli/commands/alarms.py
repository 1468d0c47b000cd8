from pathlib import Path
from typing import TYPE_CHECKING

import click

from ..options import data_option, json_option, print_json
from ..signing import by_option, filled

if TYPE_CHECKING:
    from ...monitoring.alarms import Alarm

_alarm_argument = click.argument("alarm_id", metavar="ALARM", type=int)


@click.group()
def alarms() -> None:
    """List, acknowledge and clear alarms, with or without a running service."""


@alarms.command("list")
@data_option
@click.option("--all", "include_cleared", is_flag=True, help="Also those that have cleared.")
@json_option
def list_(data: Path, include_cleared: bool, as_json: bool) -> None:
    """Show the alarms that stand, damage first."""
    from contextlib import closing

    from ...monitoring.alarms import list_alarms
    from ...store.reader import StoreReader

    with closing(StoreReader(data)) as store:
        found = list_alarms(store, include_cleared=include_cleared)
    _print(sorted(found, key=lambda it: it.category), as_json)


@alarms.command()
@_alarm_argument
@data_option
@by_option
@click.option("--note", default="", help="What is being done about it.")
@json_option
def acknowledge(alarm_id: int, data: Path, by: str, note: str, as_json: bool) -> None:
    """Record that someone knows of an alarm. It still stands."""
    from ...client import commands
    from ...service.changes import Acknowledgement

    with commands(data) as folder:
        _print([folder.acknowledge(alarm_id, Acknowledgement(by=by, note=note))], as_json)


@alarms.command()
@_alarm_argument
@data_option
@by_option
@click.option("--because", required=True, callback=filled, help="Why it no longer stands.")
@json_option
def clear(alarm_id: int, data: Path, by: str, because: str, as_json: bool) -> None:
    """Clear an alarm. If its cause remains, the next scan raises a new one."""
    from ...client import commands
    from ...service.changes import Clearing

    with commands(data) as folder:
        _print([folder.clear(alarm_id, Clearing(by=by, because=because))], as_json)


def _print(found: "list[Alarm]", as_json: bool) -> None:
    if as_json:
        print_json({"alarms": [it.model_dump(mode="json") for it in found]})
        return
    if not found:
        click.echo("There are no alarms.")
    for it in found:
        scan = f" by scan {it.scan}" if it.scan else ""
        click.echo(f"Alarm {it.id}, {it.category} ({it.key}): {it.message}")
        click.echo("; ".join(filter(None, (f"  Raised {it.raised_at}{scan}", it.clears))))
        if it.acknowledged_at:
            note = f": {it.note}" if it.note else ""
            click.echo(f"  Acknowledged {it.acknowledged_at} by {it.acknowledged_by}{note}")
        if it.cleared_at:
            by = f" by {it.cleared_by}" if it.cleared_by else ""
            click.echo(f"  Cleared {it.cleared_at}{by}: {it.cleared_because}")
