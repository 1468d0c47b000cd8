"""How much room the default threshold has on a measured history, in each direction and sub-band.

For each case it prints the range of `monitoring.sensitivity` over which three scans in a row
exceed the threshold at the first damaged scans and never before.
"""

import argparse
from itertools import product
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from toneburst.daemon.recordings.opening import open_recording
from toneburst.daemon.recordings.shots import load_shots
from toneburst.models.diagnosis.change.reference import Reference
from toneburst.models.signal.arrivals import occupied_band_hz


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recording", type=Path)
    parser.add_argument("--baseline-scans", type=int, nargs="+", default=[100])
    parser.add_argument("--first-damaged", type=int, default=208)
    options = parser.parse_args()
    scans, first = open_recording(options.recording).scans, options.first_damaged - 1

    print("path      baselines  band, kHz     sensitivity   last index over first")
    for number, trace in enumerate(scans[0].traces):
        records = [
            (load_shots(it.traces[number].shots_at).mean(axis=0), trace.time) for it in scans
        ]
        low, high = occupied_band_hz(records[0][0], trace.time.sample_rate_hz)
        middle = (low + high) / 2
        bands = [(low, high), (low, middle), (middle, high)]
        for count, band_hz in product(options.baseline_scans, bands):
            reference = Reference(records[:count], band_hz, None)
            changes = [reference.compare(*record) for record in records]
            lasting = sliding_window_view([it.excess for it in changes], 3).min(axis=1)
            least, most = 1 / lasting[first], 1 / lasting[count : first - 2].max()
            indices = [it.index for it in changes[first:]]
            print(
                f"{trace.target.path:9} {count:9}"
                f"  {band_hz[0] / 1e3:4.1f} to {band_hz[1] / 1e3:4.1f}"
                f"  {least:4.2f} to {most:4.2f}  {np.mean(indices[-4:]) / np.mean(indices[:4]):.2f}"
            )


if __name__ == "__main__":
    main()
