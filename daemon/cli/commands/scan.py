from functools import partial
from pathlib import Path

import click

from ..options import data_option, json_option, model_option, simulate_option, station_argument


@click.command()
@station_argument
@click.option("--campaign", metavar="NAME", help="Scan as this campaign of the station does.")
@simulate_option
@model_option
@data_option
@json_option
def scan(
    station_file: Path,
    campaign: str | None,
    simulate: bool,
    model: Path | None,
    data: Path,
    as_json: bool,
) -> None:
    """Run one scan, judging each path as it is measured."""
    from ...client import is_served
    from ...pipeline.campaigns import campaign_named
    from ...pipeline.coordinator import Coordinator
    from ...records import Scan
    from ...service.delivery import with_alerts
    from ...station.loading import load_station
    from ..prompting import prompt_on_terminal
    from ..running import run_scan_in_service, run_scans

    station = load_station(station_file).with_model(model)
    chosen = campaign_named(station, campaign)

    def scan_once(coordinator: Coordinator) -> list[Scan]:
        prompt_on_terminal(coordinator.hub)
        take = partial(coordinator.scan, station, simulate, campaign=chosen)
        return [with_alerts(station, coordinator, take)]

    if is_served(data):
        run_scan_in_service(data, as_json, station, simulate, campaign)
    else:
        run_scans(data, as_json, scan_once)
