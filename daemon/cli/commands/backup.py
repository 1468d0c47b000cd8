from datetime import UTC, datetime
from pathlib import Path

import click

from ..options import PATH, data_option, json_option, print_json


@click.command()
@data_option
@click.option("--out", type=PATH, metavar="DIR", help="[default: beside it, named by the time]")
@json_option
def backup(data: Path, out: Path | None, as_json: bool) -> None:
    """Copy a data folder, also while it is in use, and check the copy.

    The copy is a data folder itself: to restore it, pass it as --data.
    """
    from ...store.backup import back_up

    out = out or Path(f"{data.resolve()}-backup-{datetime.now(UTC):%Y%m%dT%H%M%SZ}")
    counts = back_up(data, out)
    if as_json:
        print_json({"backup": str(out), **counts})
    else:
        click.echo(f"{out}: {counts['scans']} scans and {counts['waveforms']} waveforms, checked.")
