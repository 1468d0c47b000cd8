"""Front to back for each drive, through the generator and scope drivers and their simulators.

A smooth pipe has one end. Its echo on coil 1 is compared between firing toward it and away.
"""

import numpy as np
from pipe_bench import measure, station_with

from toneburst.models.physics.steering import OPPOSITE, SIGNS
from toneburst.models.signal.filters import band_analytic


def front_to_back_db(drive, direction, spacing_error_percent):
    end = {"label": "pipe_end", "distance_m": SIGNS[direction] * 1.0}
    truth = {
        "features": [end],
        "roughness_percent": 0,
        "spacing_error_percent": spacing_error_percent,
    }
    station = station_with(
        {
            "excitation": {"drive": drive, "other_frequencies_hz": []},
            "acquisition": {"samples": 1000},
            "simulation": {"pipe": truth, "noise_v": 0.003},
        }
    )
    peaks_v = {}
    for it in measure(station):
        if it.target.channel == "CH1":
            echo = it.volts[it.time.between(400e-6, 900e-6)]
            peaks_v[it.target.path] = np.abs(band_analytic(echo, 1e6, (30e3, 300e3))).max()
    return 20 * np.log10(peaks_v[direction] / peaks_v[OPPOSITE[direction]])


if __name__ == "__main__":
    print("drive           spacing error  forward  backward")
    for drive in ("carrier_shift", "inverted_delay"):
        for error in (0, 2, -2, 5):
            forward, backward = (front_to_back_db(drive, it, error) for it in SIGNS)
            print(f"{drive:16}{error:9} % {forward:7.1f} dB {backward:6.1f} dB")
