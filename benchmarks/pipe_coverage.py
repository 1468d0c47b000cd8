"""Puts a defect of at least the stated size inside the stated coverage, and counts the misses.

Each defect is placed by a sound scan's figures. It is a miss if the scan with the defect is healthy
and its own figures still cover it. Only the main frequency is scanned, since others only add.
"""

import argparse
import sys
import tempfile
from collections import Counter
from contextlib import closing
from pathlib import Path

import numpy as np
from pipe_detection import PIPES, random_station

sys.path.append(str(Path(__file__).parents[1] / "tests" / "support"))

from monitored import OutdoorPipe
from pipe_scans import covered_defect, covered_m, shoot, vouches_against

from toneburst.daemon import kinds
from toneburst.daemon.store.writer import Store

DRAWING = argparse.Namespace(declare=("weld", "pipe_end"), one_frequency=True)
# Random pipes whose seed is a multiple of this have no defect.
SOUND_EVERY = 5
BASELINES = {"two summer weeks": 13, "one summer scan": 14 * 24}


class Tally:
    def __init__(self):
        self.counts, self.sizes, self.shares = Counter(), [], []

    def sound(self, station, findings):
        self.counts[f"sound called {findings.condition}"] += 1
        if findings.condition == "healthy":
            ends_m = [it.distance_m for it in station.known_features if it.label == "pipe_end"]
            self.sizes.append(findings.measures["detectable_percent"])
            self.shares.append(np.diff(covered_m(findings.measures)).sum() / np.ptp(ends_m))

    def damaged(self, station, findings, defect):
        outcome = "noticed"
        if findings.condition == "healthy":
            missed = vouches_against(findings.measures, station, defect)
            outcome = "MISSED" if missed else "healthy, but no longer covered"
            print(f"  {outcome}: {defect}")
        self.counts[f"defect {outcome}"] += 1

    def report(self, name):
        print(f"{name}: {dict(self.counts)}")
        print(
            f"  stated size {min(self.sizes):.1f} to {max(self.sizes):.1f} %, over "
            f"{min(self.shares):.0%} to {max(self.shares):.0%} of the pipe, "
            f"median {np.median(self.shares):.0%}"
        )


def single_scans(changes, ends_m, options, rng):
    tally = Tally()
    for number in range(options.pipes):
        seed = SOUND_EVERY * (1000 * options.seed + number)
        station = random_station(changes, ends_m, seed, DRAWING)
        analysis = kinds.analysis_for(station)
        sound = analysis.conclude(shoot(station), None).findings
        tally.sound(station, sound)
        for _ in range(options.defects if sound.condition == "healthy" else 0):
            defect = covered_defect(sound.measures, station, rng)
            truth = station.simulation.pipe
            truth = truth.model_copy(update={"features": (*truth.features, defect)})
            simulation = station.simulation.model_copy(update={"pipe": truth})
            damaged = station.model_copy(update={"simulation": simulation})
            waveforms = shoot(damaged, seed=rng.integers(1 << 31))
            tally.damaged(station, analysis.conclude(waveforms, None).findings, defect)
    return tally


def monitored(store, hours_apart, options, rng):
    """Each scan is rolled back, so that no alarm from one defect helps with the next."""
    tally = Tally()
    for roughness_percent in (0.28, 0.7):
        pipe = OutdoorPipe(store, options.seed, hours_apart, excitation__other_frequencies_hz=[])
        for _ in range(pipe.baseline_scans):
            pipe.next_scan(roughness_percent=roughness_percent)

        def scan_on(day, *defects, pipe=pipe, roughness_percent=roughness_percent):
            pipe.day = day
            with pipe.forgetting():
                return pipe.next_scan(defects, roughness_percent=roughness_percent).findings

        for day in rng.uniform(14, 379, options.days):
            tally.sound(pipe.station, sound := scan_on(day))
            for _ in range(options.defects if sound.condition == "healthy" else 0):
                defect = covered_defect(sound.measures, pipe.station, rng)
                tally.damaged(pipe.station, scan_on(day, defect), defect)
    return tally


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--pipes", type=int, default=30)
    parser.add_argument("--days", type=int, default=8, help="for each monitored pipe")
    parser.add_argument("--defects", type=int, default=10, help="for each sound scan")
    options = parser.parse_args()
    rng = np.random.default_rng(options.seed)
    print("Simulated data")
    for name, (changes, ends_m) in PIPES.items() if options.pipes else ():
        single_scans(changes, ends_m, options, rng).report(name)
    with tempfile.TemporaryDirectory() as folder, closing(Store(Path(folder))) as store:
        for name, hours_apart in BASELINES.items() if options.days else ():
            monitored(store, hours_apart, options, rng).report(f"Baseline of {name}")


if __name__ == "__main__":
    main()
