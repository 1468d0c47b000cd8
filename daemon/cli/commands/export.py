import signal
from pathlib import Path

import click

from ..options import PATH, data_option, json_option, print_json


@click.command()
@data_option
@click.option("--out", type=PATH, help="A .h5 or .mat file, or a folder.  [default: DIR-export.h5]")
@click.option(
    "--format",
    "file_format",
    type=click.Choice(["hdf5", "mat", "csv", "manifest"], case_sensitive=False),
    help="The last two are folders.  [default: from the name]",
)
@click.option(
    "--scan", "scans", metavar="N", multiple=True, help="Such as 7, 3-9 or last.  [default: all]"
)
@click.option("--results-only", is_flag=True, help="Leave the waveforms out.")
@click.option("--force", is_flag=True, help="Replace an earlier export of that name.")
@json_option
def export(
    data: Path,
    out: Path | None,
    file_format: str | None,
    scans: tuple[str, ...],
    results_only: bool,
    force: bool,
    as_json: bool,
) -> None:
    """Write scans and their results for other programs. The service may keep running."""
    from ...exports.exporting import export_scans
    from ..progress import track

    # So that being stopped clears up what was half written, as Ctrl-C does.
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        done = export_scans(data, out, file_format, scans, results_only, force, track)
    finally:
        signal.signal(signal.SIGTERM, previous)
    if as_json:
        print_json(done)
        return
    click.echo(
        f"Wrote {done['out']} ({done['format']}): {done['scans']} {' and '.join(done['sources'])} "
        f"scan(s), {done['scans_with_waveforms']} with waveforms."
    )
    if added := done["baseline_added"]:
        click.echo(f"That includes their baseline: scan(s) {', '.join(map(str, added))}.")
