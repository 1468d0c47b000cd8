from pathlib import Path

import click

from ....models.errors import BadInput
from ..options import PATH, data_option, json_option, model_option


@click.command()
@click.argument("recording_path", metavar="RECORDING", type=PATH)
@click.option("--station", "station_file", type=PATH, metavar="STATION", help="What was scanned.")
@model_option
@click.option(
    "--baseline-scans",
    type=click.IntRange(1),
    metavar="N",
    help="Take the first N scans as healthy.",
)
@data_option
@json_option
def replay(
    recording_path: Path,
    station_file: Path | None,
    model: Path | None,
    baseline_scans: int | None,
    data: Path,
    as_json: bool,
) -> None:
    """Play a recording through the simulated scope, and judge it.

    A data folder is judged by the station that it was scanned with. Any other recording needs
    --station for more than quality checks, arrivals and change from a baseline.
    """
    from ... import kinds
    from ...pipeline.replay import generic_station
    from ...recordings.opening import open_recording
    from ...station.loading import load_station
    from ..running import run_scans

    station = load_station(station_file) if station_file else None
    recording = open_recording(recording_path)
    if station is None and recording.station:
        station = kinds.station_from(recording.station)
    if station is None and model:
        raise BadInput(f"{model}: a model needs to know what was scanned; add --station")
    station = (station or generic_station(recording)).with_model(model)
    if baseline_scans:
        if baseline_scans > len(recording.scans):
            raise BadInput(
                f"{recording_path}: --baseline-scans is {baseline_scans}, but it has only "
                f"{len(recording.scans)} scans; give no more than that"
            )
        first = {"baseline_scans": baseline_scans, "scans_before_baseline": 0}
        monitoring = station.monitoring.model_copy(update=first)
        station = station.model_copy(update={"monitoring": monitoring})
    run_scans(data, as_json, lambda coordinator: coordinator.replay(recording, station))
