"""Simulated pipe stations, measured through the real drivers. The pipe benchmarks share it."""

from contextlib import closing

import yaml

from toneburst.daemon import kinds
from toneburst.daemon.acquisition.measuring import Measurer
from toneburst.daemon.acquisition.rig import Rig
from toneburst.daemon.simulation.benches import StationBench
from toneburst.daemon.station.loading import template

STEEL = {
    "pipe": {
        "material": {
            "longitudinal_m_per_s": 5960,
            "shear_m_per_s": 3260,
            "shear_change_per_c": -1.3e-4,
        },
        "outer_diameter_mm": 219.1,
        "wall_mm": 8.18,
        "attenuation_db_per_m": 0.1,
    },
    "excitation": {"frequency_hz": 32e3, "other_frequencies_hz": [24e3, 40e3]},
    "acquisition": {"sample_rate_hz": 250e3, "samples": 4200},
}


def station_with(*changes):
    """The shipped station. Each change updates the keys of its sections, or replaces a list."""
    values = yaml.safe_load(template("pipe").read_text())
    for change in changes:
        for key, value in change.items():
            values[key] = values.get(key, {}) | value if isinstance(value, dict) else value
    return kinds.station_from(values)


def measure(station):
    with closing(StationBench(station)) as bench, closing(Rig(bench.instruments)) as rig:
        measurer = Measurer(rig, station.acquisition)
        steps = kinds.plan_for(station).next_steps(0, ())
        return [waveform for step in steps for waveform in measurer.measure(step)]
