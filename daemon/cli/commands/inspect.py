from pathlib import Path

import click

from ..options import PATH, json_option, print_json


@click.command()
@click.argument("path", metavar="FILE", type=PATH)
@click.option("--write", is_flag=True, help="Save the drafted manifest.csv in the folder.")
@json_option
def inspect(path: Path, write: bool, as_json: bool) -> None:
    """Show what a scope file or a recording holds.

    For a folder of scope files, draft the manifest.csv that names their paths.
    """
    from rich.table import Table

    from ...recordings.contents import describe, save_draft
    from ..progress import console

    contents = describe(path)
    saved = save_draft(path) if write else None
    if as_json:
        print_json(contents)
        return
    channels = contents["channels"]
    table = Table(*channels[0], box=None)
    for channel in channels[:20]:
        table.add_row(
            *(f"{it:.6g}" if isinstance(it, float) else str(it) for it in channel.values())
        )
    # With a draft, standard output holds that alone, so that it can be redirected.
    out = console(stderr="manifest" in contents)
    out.width = max(out.width, 120)
    out.print(table)
    if len(channels) > 20:
        out.print(f" ... and {len(channels) - 20} more; --json lists them all")
    if saved:
        out.print(f"Wrote {saved}. Rows that you give the same path will be averaged.")
    elif "manifest" in contents:
        out.print("\nA draft of manifest.csv, which --write saves:\n")
        click.echo(contents["manifest"], nl=False)
