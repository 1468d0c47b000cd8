from pathlib import Path

import click

from ..options import json_option, print_json, simulate_option, station_argument


@click.command()
@station_argument
@simulate_option
@json_option
def check(station_file: Path, simulate: bool, as_json: bool) -> None:
    """Validate a station and identify its instruments. Nothing moves or fires."""
    from ...pipeline.coordinator import Coordinator
    from ...station.loading import load_station

    station = load_station(station_file)
    with Coordinator(station_file.parent) as coordinator:
        origin = coordinator.check(station, simulate).provenance()
    if as_json:
        print_json(origin.model_dump(include={"source", "instruments", "model_sha256"}))
        return
    for name, identity in origin.instruments.items():
        click.echo(f"{name:>8}: {identity}")
    click.echo(f"{station_file} is ready; its scans will count as {origin.source}.")
