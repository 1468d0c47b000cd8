from pathlib import Path

import click

from ....models.errors import BadInput
from ..options import PATH, data_option, json_option, model_option


@click.command()
@click.argument("recording_path", metavar="RECORDING", type=PATH)
@click.option("--station", "station_file", type=PATH, metavar="STATION", help="What was scanned.")
@model_option
@data_option
@json_option
def replay(
    recording_path: Path, station_file: Path | None, model: Path | None, data: Path, as_json: bool
) -> None:
    """Play a recording through the simulated scope, and judge it.

    A data folder is judged by the station that it was scanned with. Any other recording needs
    --station for more than quality checks and arrivals.
    """
    from ... import kinds
    from ...recordings.opening import open_recording
    from ...station.loading import load_station
    from ..running import run_scans

    station = load_station(station_file) if station_file else None
    recording = open_recording(recording_path)
    if station is None and recording.station:
        station = kinds.station_from(recording.station)
    if station is None and model:
        raise BadInput(f"{model}: a model needs to know what was scanned; add --station")
    station = station and station.with_model(model)
    run_scans(data, as_json, lambda coordinator: coordinator.replay(recording, station))
