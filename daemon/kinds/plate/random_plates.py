"""Simulated plates like a station's, across the range that its model must handle."""

import math
from collections.abc import Sequence

import numpy as np

from ....models.diagnosis.plate.inputs import Traces, as_places
from ....models.schema import Flags, Point
from ....models.specimens.plate import PlateSpecimen
from ....models.specimens.plate_truth import PlateTruth, Thinning
from .station import PlateStation

# Irregular patches take a hundred times as long to simulate as discs.
_IRREGULAR_SHARE = 0.05
_PLACINGS = 100


def simulated_traces(
    station: PlateStation,
    truth: PlateTruth,
    paths: Sequence[tuple[Point, Point]],
    noise_v: float,
    rng: np.random.Generator,
) -> tuple[Traces, Flags]:
    """Averaged waveforms in and around the band, and which of the paths cross a damage."""
    plate, time = station.plate, station.acquisition.time
    low_hz, high_hz = station.analysis.band_hz
    passed_hz = (low_hz - (high_hz - low_hz) / 2, high_hz + (high_hz - low_hz) / 2)
    specimen = PlateSpecimen(
        plate.material, plate.thickness_mm, plate.size_mm, truth, time, passed_hz
    )
    volts = np.array([specimen.trace(laser_mm, probe_mm, rng) for laser_mm, probe_mm in paths])
    volts += noise_v * rng.standard_normal(volts.shape, np.float32)
    crossed = [any(damage.crossed_by(*path) for damage in truth.damages) for path in paths]
    return Traces(list(volts), [time] * len(paths), as_places(paths)), np.array(crossed)


def random_plate(station: PlateStation, rng: np.random.Generator) -> PlateTruth:
    thickness_mm = station.plate.thickness_mm
    ends_mm = sorted({end for path in station.paths.values() for end in path})
    count = rng.choice(4, p=[0.1, 0.6, 0.22, 0.08])
    damages: list[Thinning] = []
    for _ in range(_PLACINGS):
        x_mm, y_mm = rng.uniform(np.min(ends_mm, axis=0), np.max(ends_mm, axis=0))
        irregular = rng.random() < _IRREGULAR_SHARE
        damage = Thinning(
            x_mm=x_mm,
            y_mm=y_mm,
            diameter_mm=rng.uniform(10, 22 if irregular else 40) * thickness_mm,
            depth_mm=log_uniform(rng, 0.012, 0.5) * thickness_mm,
            slope=irregular * rng.uniform(0, 0.5),
            irregularity=irregular * rng.uniform(0.05, 0.2),
            outline_seed=int(rng.integers(2**31)),
        )
        if len(damages) == count:
            break
        if not any(map(damage.covers, ends_mm)):
            damages.append(damage)
    return PlateTruth(
        damages=tuple(damages),
        thickness_mm=thickness_mm * rng.uniform(0.975, 1.025),
        temperature_c=rng.uniform(0, 40),
        edge_reflection=rng.uniform(0, 0.25),
        placement_error_mm=rng.uniform(0.05, 0.22) * thickness_mm,
        probe_phase_rad=rng.uniform(-np.pi, np.pi),
    )


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return math.exp(rng.uniform(math.log(low), math.log(high)))
