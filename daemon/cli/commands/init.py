from pathlib import Path

import click

from ....models.errors import BadInput
from ...kinds import TEMPLATES
from ..options import PATH, json_option, print_json


@click.command()
@click.argument("folder", metavar="DIR", type=PATH)
@click.option(
    "--template", "kind", type=click.Choice(TEMPLATES), default="plate", show_default=True
)
@json_option
def init(folder: Path, kind: str, as_json: bool) -> None:
    """Write a commented DIR/station.yaml to start from."""
    from ...station.loading import template

    file = folder / "station.yaml"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with file.open("xb") as station:
            station.write(template(kind).read_bytes())
    except OSError as error:
        raise BadInput(f"{error.filename}: {error.strerror}; choose another folder") from None
    if as_json:
        print_json({"station": str(file)})
    else:
        click.echo(f"Wrote {file}. Edit it, then run: toneburst check {file} --simulate")
