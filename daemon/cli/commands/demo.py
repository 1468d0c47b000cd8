from pathlib import Path

import click

from ...kinds import TEMPLATES
from ..options import PATH, json_option


@click.command()
@click.argument("kind", type=click.Choice(TEMPLATES), default="plate")
@click.option("--data", type=PATH, metavar="DIR", default="demo-data", show_default=True)
@json_option
def demo(kind: str, data: Path, as_json: bool) -> None:
    """Scan a simulated structure through simulated instruments."""
    from ...station.loading import load_station, template
    from ..running import run_scans

    station = load_station(template(kind))
    run_scans(data, as_json, lambda coordinator: [coordinator.scan(station, simulate=True)])
