from pathlib import Path

import click

from ..options import data_option, json_option, print_json


@click.command()
@data_option
@json_option
def status(data: Path, as_json: bool) -> None:
    """Show the structure's condition, the equipment's, the queue and the next runs."""
    from ..status_view import print_status, status_of

    found = status_of(data)
    if as_json:
        print_json(found.model_dump(mode="json"))
    else:
        print_status(found)
