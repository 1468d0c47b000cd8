"""Scans of the simulated array, made without the instruments."""

from functools import cache
from itertools import combinations

import h5py
import numpy as np
from scipy import ndimage

from helpers import station_of, station_values
from toneburst.daemon.kinds.array.simulation import averaged_scan, specimen
from toneburst.daemon.records import Comparison, Quality, Target, Waveform
from toneburst.models.specimens.composite_truth import CompositeTruth


@cache
def array_station():
    return station_of(station_values("array"))


def array_volts(*damages_mm, station=None, seed=0, diameter_mm=10, **truth):
    """As (path, frequency, sample)."""
    station = station or array_station()
    damages = [{"x_mm": x, "y_mm": y, "diameter_mm": diameter_mm} for x, y in damages_mm]
    truth = CompositeTruth(damages=damages, **truth)
    plate = specimen(station.layout, truth, station.acquisition.time)
    transfers = plate.transfers(station.layout.pairs)
    return averaged_scan(station, plate, transfers, np.random.default_rng(seed))


def array_waveforms(volts, station=None):
    station = station or array_station()
    return [
        Waveform(
            target=station.complete(Target(path=path, frequency_hz=hz)),
            time=station.acquisition.time,
            quality=Quality(),
            volts=record,
        )
        for path, records in zip(station.layout.paths, volts, strict=True)
        for hz, record in zip(station.layout.frequencies_hz, records, strict=True)
    ]


def against(healthy_volts, changed=False):
    records = list(healthy_volts.reshape(-1, healthy_volts.shape[-1]))
    return Comparison(records, records, [changed] * len(records), {}, records)


def rim_of_mm(coverage):
    """The covered pixels that adjoin a blind one."""
    covered = coverage.values > 0
    rows, columns = np.nonzero(covered & ~ndimage.binary_erosion(covered))
    height, width = covered.shape
    return np.c_[
        np.linspace(*coverage.x_mm, width)[columns], np.linspace(*coverage.y_mm, height)[rows]
    ]


def write_open_guided_waves(folder, *damages_mm, temperature_c=20.0, khz=(40, 60, 80), seed=0):
    """One scan in the data set's layout, though at a twentieth of its sample rate."""
    names = [f"T{number}" for number in range(1, 13)]
    station = station_of(
        station_values(
            "array",
            array__paths=[{"between": names, "to": names}],
            excitation__frequencies_hz=[1e3 * it for it in khz],
            acquisition__sample_rate_hz=5e5,
            acquisition__samples=500,
        )
    )
    volts = array_volts(*damages_mm, station=station, temperature_c=temperature_c, seed=seed)
    folder.mkdir(parents=True)
    for index, tone in enumerate(khz):
        with h5py.File(folder / f"pc_f{tone}kHz.h5", "w") as file:
            file["pitchcatch/catch"] = volts[:, index].astype(float)
            file["pitchcatch/pitch"] = np.ones(volts[:, index].shape)
            file["command/pitchcatch/channels"] = np.uint8(list(combinations(range(12), 2)))
            file["command/pitchcatch/sampling_frequency"] = [5e5]
            file["command/pitchcatch/signal_frequency"] = [1e3 * tone]
            file["Temperature/values"] = [temperature_c - 0.25, temperature_c + 0.25]
    return volts
