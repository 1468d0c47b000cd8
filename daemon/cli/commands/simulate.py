import signal
from contextlib import closing
from pathlib import Path

import click

from ..options import json_option, print_json, station_argument


@click.command()
@station_argument
@json_option
def simulate(station_file: Path, as_json: bool) -> None:
    """Serve a station's simulated instruments to any client, until Ctrl-C.

    An instrument with a loopback address is served there. Any other gets a free port or a
    pseudo-terminal, which is printed.
    """
    stop_signals = {signal.SIGINT, signal.SIGTERM}
    # Blocked before any thread starts, so that only the wait below receives them.
    signal.pthread_sigmask(signal.SIG_BLOCK, stop_signals)
    from ...simulation.benches import StationBench
    from ...station.loading import load_station

    with closing(StationBench(load_station(station_file), keep_ports=True)) as bench:
        addresses = {name: it.address for name, _, it in bench.instruments.each() if it.address}
        if as_json:
            print_json({"addresses": addresses})
        else:
            for name, address in addresses.items():
                click.echo(f"{name:>8}: {address}")
            click.echo("These instruments are simulated. Ctrl-C stops them.")
        signal.sigwait(stop_signals)
