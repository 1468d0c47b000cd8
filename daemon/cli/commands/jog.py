import math
import sys
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ....models.errors import BadInput
from ..options import json_option, print_json, simulate_option, station_argument

if TYPE_CHECKING:
    from ...pipeline.messages import Jogged
    from ...pipeline.session import Session

_COMMANDS = "Type: to X Y | by DX DY | x DX | y DY | lower | raise | home | a stage's name | quit"


@click.command()
@station_argument
@click.argument("stage", required=False)
@click.option("--to", "to_mm", type=(float, float), metavar="X Y", help="Go to this point, in mm.")
@click.option("--by", "by_mm", type=(float, float), metavar="DX DY", help="Move this far, in mm.")
@click.option("--home", is_flag=True, help="Home the stage first.")
@click.option("--lower", is_flag=True, help="Put the probe down afterwards.")
@simulate_option
@json_option
def jog(
    station_file: Path, stage: str | None, simulate: bool, as_json: bool, **request: Any
) -> None:
    """Move a stage in specimen coordinates, with the source off and the probe raised.

    Without a move, it shows where the stages are and reads moves from standard input.
    """
    from ...pipeline.session import Session
    from ...station.loading import load_station

    station = load_station(station_file)
    names = [name for name, it in station.required_instruments().stages.items() if not it.by_hand]
    if not names:
        raise BadInput(f"{station_file}: instruments.stages has no motorised stage to jog")
    one_move = any(request.values())
    if stage not in names and (stage or (one_move and len(names) > 1)):
        raise BadInput(f"{station_file}: name the stage to move, one of: {', '.join(names)}")
    if not all(map(math.isfinite, (*(request["to_mm"] or ()), *(request["by_mm"] or ())))):
        raise BadInput("--to and --by take finite numbers of millimetres")
    stage = stage or names[0]
    with closing(Session(station, simulate)) as session:
        session.connect()
        if one_move and (refusal := session.jog(stage, **request).refusal):
            raise BadInput(f"{station_file}: {refusal}")
        places = {name: session.jog(name) for name in names}
        if as_json:
            print_json(
                {"stages": {k: v.model_dump(exclude={"refusal"}) for k, v in places.items()}}
            )
            return
        for name, place in places.items():
            _show(name, place)
        if not one_move:
            _converse(session, names, stage)


def _converse(session: "Session", names: list[str], stage: str) -> None:
    click.echo(_COMMANDS, err=True)
    while True:
        click.echo(f"{stage}> ", nl=False, err=True)
        line = sys.stdin.readline()
        if not line or line.strip() in ("quit", "q"):
            return
        if line.strip() in names:
            stage, line = line.strip(), ""
        try:
            _show(stage, session.jog(stage, **_request(line.replace(",", " ").split())))
        except ValueError:
            click.echo(_COMMANDS, err=True)


def _request(words: list[str]) -> dict[str, Any]:
    match words:
        case []:
            return {}
        case ["to" | "by" as kind, x_mm, y_mm]:
            return {f"{kind}_mm": (x_mm, y_mm)}
        case ["x", by_mm]:
            return {"by_mm": (by_mm, 0)}
        case ["y", by_mm]:
            return {"by_mm": (0, by_mm)}
        case ["raise"]:
            return {"by_mm": (0, 0)}
        case ["home" | "lower" as action]:
            return {action: True}
    raise ValueError


def _show(name: str, place: "Jogged") -> None:
    if place.refusal:
        click.echo(f"Not moved: {place.refusal}", err=True)
    if place.specimen_mm is None or place.axes_mm is None:
        click.echo(f"{name}: not homed")
        return
    (x_mm, y_mm), axes = place.specimen_mm, ", ".join(f"{it:.3f}" for it in place.axes_mm)
    click.echo(f"{name}: x {x_mm:z.3f} mm, y {y_mm:z.3f} mm; its axes read {axes}")
