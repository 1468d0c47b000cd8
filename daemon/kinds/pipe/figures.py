"""A scan's figures, and its traces as maps along the pipe."""

from collections.abc import Callable, Sequence

import numpy as np

from ....models.diagnosis.pipe.survey import Side, Survey
from ....models.physics.steering import SIGNS
from ....models.physics.torsion import NEPERS_PER_DB
from ....models.schema import Floats
from ...records import Map
from .coverage import coverage_of
from .doubts import front_to_back_db
from .station import PipeStation

ATTENUATION = "attenuation_db_per_m"

_POINTS_PER_WAVELENGTH = 6
_CURVES: dict[str, Callable[[Side], Floats]] = {
    "envelope_v": lambda side: side.trace.envelope,
    "dac_v": lambda side: side.full_v,
    "call_level_v": lambda side: side.call_v,
    "noise_v": lambda side: side.noise_v,
}


def measures_of(station: PipeStation, surveys: Sequence[Survey]) -> dict[str, float]:
    """Coverage is that of the main frequency, which comes first."""
    found = surveys[0]
    measures = coverage_of(station, found)
    measures["velocity_m_per_s"] = found.speed * found.axis.probe.velocity_m_per_s
    if found.scaled:
        measures["full_echo_v"] = found.curve.at_coils_v
    if len(found.matches) > 1:
        measures[ATTENUATION] = max(found.curve.nepers_per_m.values()) / (2 * NEPERS_PER_DB)
    if (steering_db := front_to_back_db(found)) is not None:
        measures["front_to_back_db"] = steering_db
    hidden = [size for it in surveys for side in it.sides.values() for _, size in side.set_aside]
    if hidden:
        measures["largest_set_aside_percent"] = 100 * max(hidden)
    return {name: float(f"{value:.5g}") for name, value in measures.items()}


def maps_of(found: Survey) -> dict[str, Map]:
    axis = found.axis
    ends_m = {
        SIGNS[direction]: min(side.reach_m + 2 * axis.probe.echo_length_m, axis.last_m)
        for direction, side in found.sides.items()
    }
    from_m, to_m = -ends_m.get(-1, 0), ends_m.get(1, 0)
    count = 2 + int(_POINTS_PER_WAVELENGTH * (to_m - from_m) / axis.probe.wavelength_m)
    at_m = np.linspace(from_m, to_m, count)
    x_mm = (1000 * found.speed * from_m, 1000 * found.speed * to_m)
    maps = {}
    for name, curve in _CURVES.items():
        values = np.zeros(count)
        for direction, side in found.sides.items():
            own = SIGNS[direction] * at_m >= 0
            values[own] = np.interp(np.abs(at_m[own]), axis.distance_m, curve(side))
        maps[name] = Map(x_mm=x_mm, y_mm=(0, 0), values=values[None])
    return maps
