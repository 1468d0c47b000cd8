import sys
from pathlib import Path

import click

from ..options import data_option, json_option, print_json, simulate_option, station_argument


@click.command()
@station_argument
@simulate_option
@data_option
@click.option("--port", type=click.IntRange(0, 65535), help="Instead of the file's; 0 takes any.")
@json_option
def serve(station_file: Path, simulate: bool, data: Path, port: int | None, as_json: bool) -> None:
    """Run the station's campaigns, the dashboard and the API until stopped."""
    from ...service import serving
    from ...service.station_file import StationWatch
    from ...service.systemd import log_to_standard_error
    from ...station.loading import load_station

    def announce(served: serving.Served) -> None:
        if as_json:
            print_json(served.service.addresses)
        else:
            click.echo(f"Serving at {served.link if sys.stdout.isatty() else served.url}")

    log_to_standard_error()
    watch = StationWatch(station_file)
    serving.serve(load_station(station_file), data, simulate, port, announce, watch)
