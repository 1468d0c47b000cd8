import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ... import kinds
from ..options import PATH, json_option

if TYPE_CHECKING:
    from ...pipeline.coordinator import Coordinator
    from ...records import Scan
    from ...station.schema import Station


@click.command()
@click.argument("kind", type=click.Choice(kinds.TEMPLATES), default="plate")
@click.option("--data", type=PATH, metavar="DIR", default="demo-data", show_default=True)
@json_option
def demo(kind: str, data: Path, as_json: bool) -> None:
    """Scan a simulated structure, and write its report.

    In a terminal, the dashboard then stays up until Ctrl-C.
    """
    from ...station.loading import load_station, template
    from ..running import run_scans

    station = load_station(template(kind))
    run_scans(data, as_json, lambda coordinator: _scans(coordinator, station), report=True)
    if sys.stdin.isatty() and sys.stdout.isatty() and not as_json:
        from ...service.serving import serve

        serve(
            station,
            data,
            simulate=True,
            port=0,
            on_ready=lambda served: click.echo(f"Dashboard, until Ctrl-C: {served.link}"),
        )


def _scans(coordinator: "Coordinator", station: "Station") -> "Iterator[Scan]":
    healthy, judged = kinds.demo_stations(station)
    for earlier in healthy:
        coordinator.scan(earlier, simulate=True)
    yield coordinator.scan(judged, simulate=True)
