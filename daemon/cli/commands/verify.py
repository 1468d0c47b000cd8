from pathlib import Path

import click

from ..options import data_option, json_option, print_json


@click.command()
@data_option
@json_option
def verify(data: Path, as_json: bool) -> None:
    """Check that a data folder is whole, down to each waveform's checksum."""
    from ...store import backup

    counts = backup.verify(data)
    if as_json:
        print_json(counts)
    else:
        click.echo(f"{data} is whole: {counts['scans']} scans and {counts['waveforms']} waveforms.")
