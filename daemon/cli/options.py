"""Arguments and options that several commands share."""

import json
from pathlib import Path

import click

PATH = click.Path(path_type=Path)

station_argument = click.argument("station_file", metavar="STATION", type=PATH)
data_option = click.option(
    "--data", type=PATH, metavar="DIR", required=True, help="The data folder."
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")
simulate_option = click.option(
    "--simulate", is_flag=True, help="Use simulated instruments instead of the file's addresses."
)
model_option = click.option(
    "--model", type=PATH, metavar="MODEL", help="A model file, instead of the station's."
)
set_option = click.option(
    "--set",
    "options",
    metavar="KEY=VALUE",
    multiple=True,
    callback=lambda _context, _option, typed: dict(it.partition("=")[::2] for it in typed),
    help="A setting of the method; a wrong key lists the right ones.",
)


def print_json(document: object) -> None:
    click.echo(json.dumps(document, allow_nan=False))
