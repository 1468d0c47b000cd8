from pathlib import Path

import click

from ..options import json_option, print_json, station_argument


@click.command()
@station_argument
@json_option
def alert(station_file: Path, as_json: bool) -> None:
    """Send a test message to each of a station's alert addresses."""
    from ....models.errors import BadInput, ToneburstError
    from ...service.alerts import AlertLink, reason_of, trial_message
    from ...station.loading import load_station

    station = load_station(station_file)
    if not (links := [AlertLink(station, it) for it in station.service.alerts]):
        raise BadInput(f"{station_file}: nobody would hear of an alarm; add `service.alerts`")
    failures: dict[str, str] = {}
    for link in links:
        try:
            link.post(trial_message(station.name))
        except Exception as error:
            failures[link.name] = f"nothing reaches {link.name}: {reason_of(error)}"
    sent = [link.name for link in links if link.name not in failures]
    if as_json:
        print_json({"sent": sent, "failed": list(failures)})
    elif sent:
        click.echo(f"Sent to {', '.join(sent)}.")
    if failures:
        raise ToneburstError("\n".join(failures.values()))
