"""Plate scans without instruments, for tests of the analysis."""

import numpy as np
from click.testing import CliRunner

from toneburst.daemon.cli.main import main
from toneburst.daemon.kinds.plate.random_plates import simulated_traces
from toneburst.daemon.records import Quality, Target, Waveform
from toneburst.models.specimens.plate_truth import PlateTruth, Thinning


def command(*arguments, status=0):
    done = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert done.exit_code == status, done.output
    return done.output


def thinning(x_mm, y_mm, diameter_mm, depth_mm, **shape):
    return Thinning(x_mm=x_mm, y_mm=y_mm, diameter_mm=diameter_mm, depth_mm=depth_mm, **shape)


def scan_of(station, *damages, seed=7, every=1, only=(), noise_v=0.006, thermometer=False, **truth):
    """The waveforms of every so many paths, or of `only` those, and their true labels."""
    plate, names = PlateTruth(damages=damages, **truth), list(only or station.paths)[::every]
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
