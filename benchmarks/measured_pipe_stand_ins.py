"""Stand-ins for the measured pipe at other frequencies, made from its 18 kHz history.

The time axis is rescaled at the same sample rate, the defect's residual is made weaker or stronger,
or only one flank of the band is kept. Each direction is judged alone, as the monitor would.
"""

import argparse
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.signal import resample_poly
from scipy.signal.windows import tukey

from toneburst.daemon.recordings.opening import open_recording
from toneburst.daemon.recordings.shots import load_shots
from toneburst.models.diagnosis.change.reference import Reference

BASELINES, FIRST_DAMAGED = 100, 207


def changes_of(volts, time):
    time = time.model_copy(update={"samples": volts.shape[1]})
    reference = Reference([(it, time) for it in volts[:BASELINES]], None, None)
    return [reference.compare(it, time) for it in volts[BASELINES:]]


def stand_ins(volts, time):
    for khz in (14, 30):
        yield f"rescaled to {khz} kHz", resample_poly(volts, 18, khz, axis=1)
    defect = np.zeros_like(volts)
    defect[FIRST_DAMAGED:] = [
        it.residual for it in changes_of(volts, time)[FIRST_DAMAGED - BASELINES :]
    ]
    for scale in (0.4, 4):
        yield f"defect times {scale}", volts + (scale - 1) * defect
    spectra = np.fft.rfft(volts * tukey(time.samples, 0.13), 4 * time.samples)
    hz = np.fft.rfftfreq(4 * time.samples, 1 / time.sample_rate_hz)
    for khz in (15, 20.5):
        flank = np.exp(-0.5 * ((hz - 1e3 * khz) / 900) ** 2)
        yield f"flank at {khz} kHz", np.fft.irfft(spectra * flank)[:, : time.samples]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recording", type=Path)
    scans, first = open_recording(parser.parse_args().recording).scans, FIRST_DAMAGED - BASELINES
    print("Three scans in a row, over the threshold: at most while healthy, and at the first step")
    for number, trace in enumerate(scans[0].traces):
        volts = np.array([load_shots(it.traces[number].shots_at).mean(axis=0) for it in scans])
        for name, stand_in in stand_ins(volts, trace.time):
            changes = changes_of(stand_in, trace.time)
            lasting = sliding_window_view([it.excess for it in changes], 3).min(axis=1)
            indices = [it.index for it in changes[first:]]
            print(
                f"{trace.target.path:9} {name:20} {lasting[: first - 2].max():.2f}"
                f"  {lasting[first]:5.2f}"
                f"  last index over first {np.mean(indices[-4:]) / np.mean(indices[:4]):.2f}",
                flush=True,
            )


if __name__ == "__main__":
    main()
