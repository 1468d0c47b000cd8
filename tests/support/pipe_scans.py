"""Pipe scans straight from the simulated specimen, without instruments, for speed."""

import numpy as np

from helpers import station_of, station_values
from toneburst.daemon import kinds
from toneburst.daemon.monitoring.blind_stretches import from_measures
from toneburst.daemon.records import Quality, Waveform
from toneburst.models.specimens.pipe_features import length_m, scatterer
from toneburst.models.specimens.pipe_random import random_feature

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


def covered_m(measures):
    """The stretches that a result vouches for, as signed distances."""
    dead_zone = -measures["dead_zone_m"], measures["dead_zone_m"]
    beyond = measures["range_forward_m"], np.inf
    covered, start = [], -measures["range_backward_m"]
    for blind_from, blind_to in sorted([dead_zone, *from_measures(measures, "m"), beyond]):
        if blind_from > start:
            covered.append((start, blind_from))
        start = max(start, blind_to)
    return covered


def echo_percent(station, feature):
    """The feature's echo at the main frequency, as a share of a full reflection."""
    probe = station.probe(station.excitation.frequency_hz)
    rate_hz, samples = 8 * probe.burst.frequency_hz, 256
    wavenumber = 2 * np.pi * np.fft.rfftfreq(samples, 1 / rate_hz)[1:] / probe.velocity_m_per_s
    burst = np.fft.rfft(probe.burst.volts(np.arange(samples) / rate_hz))[1:]
    front = scatterer(feature, station.pipe, wavenumber + 0j, probe.wavelength_m).front
    echo, full = (np.abs(np.fft.ifft(burst * it, samples)).max() for it in (front, 1))
    return 100 * echo / full


def vouches_against(measures, station, feature):
    """Whether a healthy result with these figures says that the feature is not there."""
    wavelength_m = station.probe(station.excitation.frequency_hz).wavelength_m
    half_m = length_m(feature, station.pipe, wavelength_m) / 2
    return echo_percent(station, feature) >= measures["detectable_percent"] and any(
        start + half_m <= feature.distance_m <= end - half_m for start, end in covered_m(measures)
    )


def covered_defect(measures, station, rng):
    """Two in three are just over the stated size, and as many just inside the coverage's edge."""
    wavelength_m = station.probe(station.excitation.frequency_hz).wavelength_m
    while True:
        label = rng.choice(["corrosion", "dent", "groove", "hole"])
        feature = random_feature(str(label), 1, wavelength_m, rng)
        wanted = measures["detectable_percent"] * rng.uniform(1.02, rng.choice([1.15, 1.15, 10]))
        for _ in range(2):
            percent = feature.cross_section_percent * wanted / echo_percent(station, feature)
            feature = feature.model_copy(update={"cross_section_percent": min(percent, 90)})
        start, end = rng.choice(covered_m(measures))
        in_m = length_m(feature, station.pipe, wavelength_m) / 2 + rng.uniform(0, wavelength_m / 2)
        at_m = rng.choice([start + in_m, end - in_m, rng.uniform(start, end)])
        feature = feature.model_copy(update={"distance_m": float(at_m)})
        if vouches_against(measures, station, feature):
            return feature
