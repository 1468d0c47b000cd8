import shlex
from pathlib import Path

import click

from ..options import PATH, json_option, print_json, simulate_option, station_argument


@click.command()
@station_argument
@simulate_option
@click.option("--data", type=PATH, metavar="DIR", help="[default: /var/lib/toneburst/NAME]")
@click.option("--out", type=PATH, metavar="DIR", required=True, help="/etc, to install them.")
@json_option
def unit(station_file: Path, simulate: bool, data: Path | None, out: Path, as_json: bool) -> None:
    """Write the systemd unit, its user and the udev rules for a station. Starts nothing."""
    from ...service.station_file import check_campaigns
    from ...service.unit import STATE, instance_name, write_units
    from ...station.loading import load_station
    from ...store.database import FILE_NAME

    station = load_station(station_file)
    check_campaigns(station)
    name = instance_name(station)
    files = write_units(station, data or STATE / name, simulate, out)
    handover = []
    if data:
        # Only the store's own files: the folder may hold others.
        folder = data.resolve()
        stored = [*folder.glob(f"{FILE_NAME}*"), *folder.glob("lock"), *folder.glob("pictures")]
        handover = [f"install -d -o toneburst -g toneburst {shlex.quote(str(folder))}"]
        if stored:
            handover.append(shlex.join(["chown", "-fR", "toneburst:", *map(str, stored)]))
    steps = [
        "systemd-sysusers",
        *handover,
        "udevadm control --reload && udevadm trigger",
        "systemctl daemon-reload",
        f"systemctl enable --now toneburst@{name}",
    ]
    if as_json:
        print_json({"files": list(map(str, files)), "steps": steps})
        return
    click.echo("\n  ".join(["Wrote:", *map(str, files)]))
    click.echo("\n  ".join(["With these files under /etc, run as root:", *steps]))
