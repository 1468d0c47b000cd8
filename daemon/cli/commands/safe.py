from pathlib import Path

import click

from ..options import json_option, print_json, station_argument


@click.command()
@station_argument
@click.option("--simulate", is_flag=True, help="Halt the station, and contact no instrument.")
@json_option
def safe(station_file: Path, simulate: bool, as_json: bool) -> None:
    """Turn the source off, whoever is driving it, and pause the service's queue.

    Status 0 means that the source itself has confirmed. This is no emergency stop.
    """
    from ....models.errors import BadInput, ToneburstError
    from ...acquisition.connections import SourceUnconfirmed
    from ...acquisition.making_safe import turn_off
    from ...acquisition.safety import halt
    from ...station.salvage import salvage_source

    # By the file's name first, which works whatever the file holds.
    halted = halt(str(station_file), [])
    state, identity = "not contacted", None
    try:
        if not simulate:
            source = salvage_source(station_file)
            halted |= halt(str(station_file), [source.address])
            if not source.address:
                raise ToneburstError("It has no remote control.")
            identity, stopped = turn_off(source, evict=True)
            state, halted = "off", halted | stopped
    except ToneburstError as error:
        kind = BadInput if isinstance(error, BadInput) else ToneburstError
        hint = "\nFor a station that runs with --simulate, give `safe` that option too."
        raise kind(f"{SourceUnconfirmed(error)}{hint * bool(halted)}") from None
    finally:
        if halted and not as_json:
            click.echo(f"Halted process {', '.join(map(str, sorted(halted)))}.")
    if as_json:
        print_json({"source": state, "identity": identity, "halted": sorted(halted)})
    else:
        click.echo(
            f"The source is {state}" + (f", as confirmed by {identity}." if identity else ".")
        )
