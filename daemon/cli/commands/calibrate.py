from contextlib import closing
from pathlib import Path
from typing import Any

import click

from ..options import json_option, print_json, set_option, simulate_option, station_argument


@click.command()
@station_argument
@set_option
@simulate_option
@json_option
def calibrate(station_file: Path, options: dict[str, str], simulate: bool, as_json: bool) -> None:
    """Measure time zero, and print the settings for the station file.

    It moves the stages and fires the source, but stores nothing and raises no alarm.
    """
    import yaml

    from ...kinds.calibrating import calibrator_for
    from ...pipeline.session import Session
    from ...station.loading import load_station
    from ..prompting import prompt_on_terminal

    station = load_station(station_file)
    calibrator = calibrator_for(station)
    with closing(Session(station, simulate)) as session:
        prompt_on_terminal(session.hub)
        source = "simulated" if session.connect().simulated else "measured"
        found = calibrator(station, session.measure, options)
    if as_json:
        print_json({"source": source, **found.model_dump()})
        return
    for name, value in found.measures.items():
        click.echo(f"{name} {value:.4g} ({source})")
    click.echo(f"Set in {station_file}:")
    sections: dict[str, Any] = {}
    for place, value in found.settings.items():
        *names, key = place.split(".")
        section = sections
        for name in names:
            section = section.setdefault(name, {})
        section[key] = float(f"{value:.6g}")
    click.echo(yaml.safe_dump(sections, sort_keys=False), nl=False)
