import os
from pathlib import Path

import click

from ....models.errors import BadInput
from ..options import PATH, json_option, print_json, set_option, station_argument


@click.command()
@station_argument
@click.argument("recordings", metavar="[RECORDING]...", type=PATH, nargs=-1)
@click.option("--arch", metavar="NAME", help="An architecture other than the default.")
@set_option
@click.option("--device", default="cpu", show_default=True, help="Such as cuda, for a GPU.")
@click.option("--seed", type=click.IntRange(min=0), default=0, show_default=True)
@click.option("--out", type=PATH, metavar="MODEL", required=True, help="The model file to write.")
@click.option("--force", is_flag=True, help="Replace that file if it exists.")
@json_option
def train(
    station_file: Path,
    recordings: tuple[Path, ...],
    arch: str | None,
    options: dict[str, str],
    device: str,
    seed: int,
    out: Path,
    force: bool,
    as_json: bool,
) -> None:
    """Make a model for a station, from simulation and from any labelled recordings."""
    from ... import kinds
    from ...recordings.examples import labelled_scans
    from ...station.loading import load_station
    from ..progress import track

    station = load_station(station_file)
    if out.is_dir() or (out.exists() and not force):
        raise BadInput(f"{out}: exists already; choose another name, or add --force")
    if not os.access(out.parent, os.W_OK):
        raise BadInput(f"{out}: its folder is missing or read-only; choose another")
    examples = [scan for recording in recordings for scan in labelled_scans(recording)]
    model = kinds.train(
        station, kinds.TrainingRequest(seed, track, arch, options, device, examples)
    )
    # A full disk must not cost the model that a station is using.
    (unfinished := out.with_name(f".{out.name}.unfinished")).write_bytes(model.to_bytes())
    unfinished.replace(out)
    if as_json:
        print_json({"model": str(out), "sha256": model.sha256, **model.card.model_dump()})
        return
    click.echo(f"Wrote {out}, trained on {model.card.trained_on}:")
    for name, score in model.card.scores.items():
        click.echo(f"  {name}: {score:.3f}")
