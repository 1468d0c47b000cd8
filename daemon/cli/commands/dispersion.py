from pathlib import Path

import click

from ....models.errors import BadInput
from ..options import PATH, json_option, print_json

_POSITIVE = click.FloatRange(min=0, max=1e6, min_open=True)


@click.command()
@click.argument("station_file", metavar="[STATION]", type=PATH, required=False)
@click.option("--thickness-mm", type=_POSITIVE)
@click.option("--longitudinal-m-per-s", type=_POSITIVE, help="The bulk velocity.")
@click.option("--shear-m-per-s", type=_POSITIVE, help="The bulk velocity.")
@click.option("--lengths-mm", type=_POSITIVE, nargs=2, help="The shortest path and the longest.")
@click.option("--out", type=PATH, metavar="PICTURE", help="Plot the curves to this file.")
@json_option
def dispersion(
    station_file: Path | None,
    thickness_mm: float | None,
    lengths_mm: tuple[float, float] | None,
    out: Path | None,
    as_json: bool,
    **velocities: float | None,
) -> None:
    """Plot a plate's Lamb modes, and propose a band, gate and record for it.

    What the options leave out comes from STATION, or else from the plate template. STATION's
    sample rate and samples are kept if they will do, so that they still match its recordings.
    """
    from pydantic import ValidationError

    from ....models.diagnosis.plate.setup import propose
    from ....models.physics.lamb import LambMode
    from ....models.physics.materials import Material
    from ...kinds.plate.figures import dispersion_figure, save
    from ...kinds.plate.station import PlateStation
    from ...station.loading import load_station, template

    station = load_station(station_file or template("plate"))
    if not isinstance(station, PlateStation):
        raise BadInput(f"{station_file}: describes a {station.kind}; give a plate's station file")
    given = {name: value for name, value in velocities.items() if value}
    try:
        material = Material(**station.plate.material.model_dump() | given)
    except ValidationError as error:
        raise BadInput(error.errors()[0]["msg"].removeprefix("Value error, ")) from None
    a1 = LambMode("A1", material, thickness_mm or station.plate.thickness_mm)
    shortest_mm, longest_mm = sorted(lengths_mm or station.lengths_mm)
    proposal = propose(a1, (shortest_mm, longest_mm))
    if station_file:
        proposal = proposal.keeping(station.acquisition.time)
    if out:
        save(dispersion_figure(a1, proposal, shortest_mm), out)
    if as_json:
        print_json(proposal.model_dump())
        return
    low_hz, high_hz = proposal.band_hz
    click.echo(
        f"# {a1.thickness_mm:g} mm at {material.longitudinal_m_per_s:g} and "
        f"{material.shear_m_per_s:g} m/s: A1 starts at {proposal.cutoff_hz / 1e3:.0f} kHz.\n"
        f"# For paths of {shortest_mm:.0f} to {longest_mm:.0f} mm, set these and run `train`.\n"
        f"acquisition:\n  sample_rate_hz: {proposal.sample_rate_hz:.0f}\n"
        f"  samples: {proposal.samples}\n"
        f"analysis:\n  band_hz: [{low_hz:.0f}, {high_hz:.0f}]\n  gate_s: {proposal.gate_s:.1e}"
    )
