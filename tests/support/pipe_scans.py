"""Pipe scans straight from the simulated specimen, without instruments, for speed."""

import numpy as np

from helpers import station_of, station_values
from toneburst.daemon import kinds
from toneburst.daemon.records import Quality, Waveform

SOUND = [
    {"label": "pipe_end", "distance_m": -2.2},
    {"label": "weld", "distance_m": -1.3},
    {"label": "weld", "distance_m": 1.5},
    {"label": "pipe_end", "distance_m": 3.8},
]


def defect(label, distance_m, percent):
    return {"label": label, "distance_m": distance_m, "cross_section_percent": percent}


def pipe(*defects, sound=SOUND, **changes):
    """The shipped station at one frequency, with these declared features and these defects."""
    features = {"known_features": sound, "simulation__pipe__features": [*sound, *defects]}
    features["excitation__other_frequencies_hz"] = []
    return station_of(station_values("pipe", **features | changes))


def shoot(station, steps=None, seed=0):
    specimen = kinds.specimen_for(station).specimen(station.acquisition.time)
    rng, waveforms = np.random.default_rng(seed), []
    for step in steps or kinds.plan_for(station).next_steps(0, ()):
        volts = specimen.traces([burst.volts for burst in step.drive])
        volts += rng.normal(0, station.simulation.noise_v / step.shots**0.5, volts.shape)
        waveforms += [
            Waveform(target=target, time=step.time, quality=Quality(), volts=it)
            for target, it in zip(step.targets, volts, strict=True)
        ]
    return waveforms
