from contextlib import closing
from datetime import datetime
from pathlib import Path

import click

from ....models.errors import BadInput
from ..options import PATH, data_option, json_option, print_json

_DAY = click.DateTime(["%Y-%m-%d"])


@click.command()
@data_option
@click.option("--scan", "scan_id", type=click.IntRange(1, 2**62), help="A scan's id.")
@click.option("--from", "first", type=_DAY, metavar="DAY", help="A period's first day, YYYY-MM-DD.")
@click.option("--to", "last", type=_DAY, metavar="DAY", help="Its last day.")
@click.option("--all", "everything", is_flag=True, help="The period of all scans.")
@click.option("--out", type=PATH, metavar="FILE", help="The default is in DIR/reports.")
@click.option("--force", is_flag=True, help="Replace FILE if it exists.")
@json_option
def report(
    data: Path,
    scan_id: int | None,
    first: datetime | None,
    last: datetime | None,
    everything: bool,
    out: Path | None,
    force: bool,
    as_json: bool,
) -> None:
    """Write a printable HTML report on the latest scan, another, or a period."""
    from ...reports.history import lines_of_period, lines_of_scan
    from ...reports.report import write_report
    from ...store.reader import StoreReader

    period = bool(first or last or everything)
    if period and scan_id:
        raise BadInput("--scan names one scan, so it cannot go with --from, --to or --all")
    if out and out.exists() and not force:
        raise BadInput(f"{out}: exists already; choose another name, or add --force")
    with closing(StoreReader(data)) as store:
        lines = lines_of_period(store, first, last) if period else lines_of_scan(store, scan_id)
        file = write_report(store, lines, out)
    if as_json:
        print_json({"report": str(file), "scans": len(lines)})
    else:
        click.echo(f"Report: {file}")
