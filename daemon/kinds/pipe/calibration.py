"""Tunes the null, and measures velocity, delay and amplitude on the declared features."""

from typing import Any

import numpy as np
from pydantic import Field

from ....models.diagnosis.pipe.balance import tune
from ....models.diagnosis.pipe.references import Matches, match
from ....models.diagnosis.pipe.survey import Survey
from ....models.errors import BadInput, ToneburstError
from ....models.physics.steering import SIGNS
from ....models.physics.torsion import NEPERS_PER_DB
from ....models.schema import Schema
from ..calibrating import Calibration, Measure
from ..choices import parse_options
from .doubts import front_to_back_db
from .plan import PipePlan
from .shots import Shots, sorted_shots
from .station import PipeStation

# Two features tell a delay from a velocity only if one is this much farther.
_SPREAD_FOR_A_DELAY = 1.5
_MOST_MISMATCH = 2.0


class Options(Schema):
    velocity_search_percent: float = Field(8, gt=0, le=30)
    """How far the real velocity may be from the stated one."""


def calibrate(station: PipeStation, measure: Measure, options: dict[str, str]) -> Calibration:
    search = parse_options(Options, options).velocity_search_percent / 100
    if not station.known_features:
        raise BadInput(f"{station.file}: declare a weld or an end in `known_features` first")
    shots = _shoot(station, measure)
    matches, _ = match(shots.traces(), station.known_features, shots.expected_speed, search)
    if not matches:
        raise ToneburstError(
            "no declared feature gave an echo; check `known_features`, the coils and the amplifier"
        )
    velocity_m_per_s, delay_s = _velocity_and_delay(shots, matches)
    by_strength = sorted(matches.items(), key=lambda it: abs(it[1].volts))
    tuning = tune(
        shots.axis,
        {it: shots.spectra(it) for it in SIGNS},
        {feature.direction: peak.distance_m for feature, peak in by_strength},
    )
    if any(
        not 1 / _MOST_MISMATCH < it.gain < _MOST_MISMATCH
        for it in (tuning.transmit, tuning.receive)
    ):
        raise ToneburstError("one channel is under half as strong as the other; check its coil")

    settings = {
        "pipe.material.shear_m_per_s": velocity_m_per_s / shots.expected_speed,
        "transducer.spacing_mm": 1000 * tuning.crossing_s * velocity_m_per_s,
        "transducer.delay_s": station.transducer.delay_s + delay_s,
    }
    for name, balance in (("transmit", tuning.transmit), ("receive", tuning.receive)):
        settings |= {f"transducer.{name}.{key}": value for key, value in balance}
    after = _shoot(with_settings(station, settings), measure).survey()
    settings["transducer.full_echo_v"] = after.curve.at_coils_v
    measures = {"velocity_m_per_s": velocity_m_per_s, "features_used": len(matches)}
    if len(matches) > 1:
        nepers_per_m = np.mean(list(after.curve.nepers_per_m.values()))
        measures["attenuation_db_per_m"] = nepers_per_m / NEPERS_PER_DB / 2
    surveys: dict[str, Survey] = {"before": shots.survey(), "after": after}
    for when, found in surveys.items():
        if (steering_db := front_to_back_db(found)) is not None:
            measures[f"front_to_back_{when}_db"] = steering_db
    return Calibration(
        settings={key: float(f"{value:.5g}") for key, value in settings.items()}, measures=measures
    )


def with_settings(station: PipeStation, settings: dict[str, float]) -> PipeStation:
    values = station.model_dump(mode="json", exclude={"campaigns", "service"})
    for key, value in settings.items():
        *sections, name = key.split(".")
        section: Any = values
        for part in sections:
            section = section[part]
        section[name] = value
    return PipeStation.model_validate(values)


def _shoot(station: PipeStation, measure: Measure) -> Shots:
    """Both ways, at the main frequency."""
    steps = PipePlan(station).steps[: len(SIGNS)]
    (shots,) = sorted_shots(station, measure(steps)).values()
    for direction, fault in shots.faults.items():
        raise ToneburstError(f"{direction}: {fault}; check the coils, the amplifier and the scope")
    return shots


def _velocity_and_delay(shots: Shots, matches: Matches) -> tuple[float, float]:
    """The delay is beyond the one already stated."""
    there_and_back_m = 2 * np.abs([it.distance_m for it in matches])
    stated_m_per_s = shots.axis.probe.velocity_m_per_s
    times_s = np.array([2 * it.distance_m / stated_m_per_s for it in matches.values()])
    if there_and_back_m.max() < _SPREAD_FOR_A_DELAY * there_and_back_m.min():
        return float(there_and_back_m.sum() / times_s.sum()), 0.0
    slowness, delay_s = np.polyfit(there_and_back_m, times_s, 1)
    return float(1 / slowness), float(delay_s)
