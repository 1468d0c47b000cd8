import re
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ....models.errors import BadInput
from ..options import data_option, json_option, print_json
from ..signing import by_option

if TYPE_CHECKING:
    from ...monitoring.baselines import Action, Baseline

_MOST_SCANS = 10_000
_SCANS_HELP = "SCANS are the ids of scans of one series, such as 1-20 25 31-40."


@click.group()
def baseline() -> None:
    """Choose the healthy scans that a series is compared with. Every change is recorded."""


@baseline.command()
@data_option
@click.option("--history", is_flag=True, help="Also the baselines that have been superseded.")
@json_option
def show(data: Path, history: bool, as_json: bool) -> None:
    """Show each series' baseline."""
    from contextlib import closing

    from ...monitoring.baselines import baseline_history
    from ...store.reader import StoreReader

    with closing(StoreReader(data)) as store:
        found = baseline_history(store)
    _print(found if history else list({it.series: it for it in found}.values()), as_json)


def _add_command(action: "Action", summary: str) -> None:
    @baseline.command(action, help=f"{summary}\n\n{_SCANS_HELP}")
    @click.argument("scans", nargs=-1, required=True)
    @data_option
    @by_option
    @click.option("--note", default="", help="Why, for the record.")
    @click.option("--force", is_flag=True, help="Admit scans that showed damage or a change.")
    @json_option
    def change(
        scans: tuple[str, ...], data: Path, by: str, note: str, force: bool, as_json: bool
    ) -> None:
        from ...client import commands
        from ...service.changes import BaselineChange

        body = BaselineChange(action=action, scans=_ids(scans), by=by, note=note, force=force)
        with commands(data) as folder:
            _print([folder.change_baseline(body)], as_json)


_add_command("set", "Give a series its first baseline.")
_add_command("extend", "Add scans to a baseline, such as those of another season.")
_add_command("replace", "Start a baseline afresh, as after a repair or a new instrument.")


def _ids(words: tuple[str, ...]) -> tuple[int, ...]:
    ids: list[int] = []
    for word in ",".join(words).split(","):
        ends = re.fullmatch(r"\s*(\d{1,15})(?:-(\d{1,15}))?\s*", word)
        span = range(int(ends[1]), int(ends[2] or ends[1]) + 1) if ends else range(0)
        if not span:
            raise BadInput(f"{word!r} is not a scan or a rising range; give such as 7 or 1-20")
        if len(ids) + len(span) > _MOST_SCANS:
            raise BadInput(f"{word}: a baseline takes at most {_MOST_SCANS} scans; choose fewer")
        ids += span
    return tuple(ids)


def _print(found: "list[Baseline]", as_json: bool) -> None:
    if as_json:
        print_json({"baselines": [it.model_dump(mode="json") for it in found]})
        return
    if not found:
        click.echo("There is no baseline; `toneburst baseline set` makes one.")
    for it in found:
        runs = [
            [n for _, n in run] for _, run in groupby(enumerate(it.scans), lambda at: at[1] - at[0])
        ]
        scans = " ".join(f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in runs)
        note = f": {it.note}" if it.note else ""
        click.echo(f"Baseline {it.id} of series {it.series}: scans {scans}")
        click.echo(f"  {it.action} by {it.made_by}, {it.made_at}{note}")
