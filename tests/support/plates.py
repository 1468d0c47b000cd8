"""Plate scans without instruments, for tests of the analysis."""

import numpy as np

from toneburst.daemon.kinds.plate.random_plates import simulated_traces
from toneburst.daemon.records import Quality, Target, Waveform
from toneburst.models.specimens.plate_truth import PlateTruth, Thinning


def thinning(x_mm, y_mm, diameter_mm, depth_mm, **shape):
    return Thinning(x_mm=x_mm, y_mm=y_mm, diameter_mm=diameter_mm, depth_mm=depth_mm, **shape)


def scan_of(station, *damages, seed=7, every=1, noise_v=0.006, thermometer=False, **truth):
    """The waveforms of every so many paths, and their true labels."""
    plate, names = PlateTruth(damages=damages, **truth), list(station.paths)[::every]
    paths = [station.paths[name] for name in names]
    traces, crossed = simulated_traces(station, plate, paths, noise_v, np.random.default_rng(seed))
    waveforms = [
        Waveform(
            target=station.complete(Target(path=name)),
            time=time,
            quality=Quality(),
            volts=volts,
            temperature_c=plate.temperature_c if thermometer else None,
        )
        for name, time, volts in zip(names, traces.times, traces.volts, strict=True)
    ]
    return waveforms, ["damaged" if it else "pristine" for it in crossed]
