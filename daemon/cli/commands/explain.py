from pathlib import Path

import click

from ..options import PATH


@click.command()
@click.argument("model_file", metavar="MODEL", type=PATH)
@click.argument("recording_path", metavar="[RECORDING]", type=PATH, required=False)
@click.option("--path", metavar="NAME", help="Whose code to show; by default, the most damaged.")
@click.option("--out", type=PATH, metavar="PICTURE", required=True, help="The file to write.")
def explain(model_file: Path, recording_path: Path | None, path: str | None, out: Path) -> None:
    """Draw a plate model's kernels and their spectra, and a recorded path's sparse code."""
    from ....models.networks.files import read_model
    from ...kinds.plate.explanation import explanation_figure
    from ...kinds.plate.figures import save
    from ...kinds.plate.model import PlateModel

    if path and not recording_path:
        raise click.UsageError("--path needs a RECORDING that holds it")
    save(explanation_figure(PlateModel(read_model(model_file, "plate")), recording_path, path), out)
    click.echo(f"Wrote {out}")
