import itertools
import json
from pathlib import Path

import click

from ..options import PATH, json_option

_SHOWN = 20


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
    saved = save_draft(path, contents) if write else None
    about = contents.about
    if as_json:
        # Written piece by piece, since a history may have millions of channels.
        click.echo(json.dumps({**about, "channels": []}).removesuffix("]}"), nl=False)
        for number, channel in enumerate(contents.channels):
            click.echo(", " * bool(number) + json.dumps(channel, allow_nan=False), nl=False)
        click.echo("]}")
        return
    channels = list(itertools.islice(contents.channels, _SHOWN + 1))
    columns = list(dict.fromkeys(key for channel in channels for key in channel))
    table = Table(*columns, box=None)
    for channel in channels[:_SHOWN]:
        values = ("" if channel.get(key) is None else channel[key] for key in columns)
        table.add_row(*(f"{it:.6g}" if isinstance(it, float) else str(it) for it in values))
    # With a draft, standard output holds that alone, so that it can be redirected.
    out = console(stderr="manifest" in about)
    out.width = max(out.width, 120)
    out.print(table)
    if len(channels) > _SHOWN:
        out.print(" ... and more; --json lists them all")
    if "scans" in about:
        out.print(", ".join([f"Scans: {about['scans']}", *about["sources"]]))
    if saved:
        out.print(f"Wrote {saved}. Rows that you give the same path will be averaged.")
    elif "manifest" in about:
        out.print("\nA draft of manifest.csv, which --write saves:\n")
        click.echo(about["manifest"], nl=False)
