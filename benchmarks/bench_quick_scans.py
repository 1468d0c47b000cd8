"""What stopping early and scanning coarsely gain in time and cost in detection, when simulated.

The plan, the rule for stopping, the averaging and the analysis are the real ones. The shots come
straight from the specimen, and the times from a model that bench_scan_time.py checks.

Usage: python benchmarks/bench_quick_scans.py [--full]
"""

import math
import sys
from collections import Counter, defaultdict
from functools import cache

import measuring  # noqa: F401  (it limits numpy's threads)
import numpy as np
import raster_scan
import scan_times
from bench_scan_time import ENOUGH_SIGNAL_TO_NOISE

from toneburst.daemon import kinds
from toneburst.daemon.acquisition.stopping import Stopping
from toneburst.daemon.kinds.plate.random_plates import random_plate, simulated_traces
from toneburst.daemon.pipeline.analysis_worker import AnalysisWorker
from toneburst.daemon.pipeline.messages import Judge
from toneburst.daemon.records import Quality, Waveform
from toneburst.daemon.station.loading import load_station, template
from toneburst.models.signal.shots import average_shots
from toneburst.models.specimens.plate_truth import PlateTruth, Thinning

STATION = load_station(template("plate"))
ANALYSIS, SHOTS = kinds.analysis_for(STATION), STATION.acquisition.shots
LAB_S = scan_times.modelled_s(STATION, [(*it, SHOTS) for it in raster_scan.raster(STATION)], True)
FULL = "full"
WAYS = {
    FULL: (kinds.plan_for(STATION), None),
    "stopping early": (kinds.plan_for(STATION), ENOUGH_SIGNAL_TO_NOISE),
    "coarse": (kinds.coarse_plan_for(STATION), None),
    "both": (kinds.coarse_plan_for(STATION), ENOUGH_SIGNAL_TO_NOISE),
}
TARGETS = {it.targets[0].path: it.targets[0] for it in WAYS[FULL][0].next_steps(0, ())}
# Diameters and depths that a full scan only just finds.
FAINT_MM = ((40, 0.01), (20, 0.02), (20, 0.03), (12, 0.06), (10, 0.3))
_SIZE = ("x_mm", "y_mm", "diameter_mm", "depth_mm")


def taker(truth, rng):
    """Takes shots of one placing of the plate. Every way of scanning gets the same placing."""
    traces, _ = simulated_traces(STATION, truth, list(STATION.paths.values()), 0, rng)
    clean, time = dict(zip(STATION.paths, traces.volts, strict=True)), STATION.acquisition.time

    @cache
    def take(path, shots):
        target, noise = TARGETS[path], STATION.simulation
        if shots == SHOTS:  # as the lab's scope averages them
            noise_v = noise.noise_v / math.sqrt(SHOTS)
            volts = clean[path] + noise_v * rng.standard_normal(time.samples, np.float32)
            quality = Quality(shots_used=SHOTS, signal_to_noise=1e6)
            return Waveform(target=target, time=time, quality=quality, volts=volts)
        fired = noise.shots(np.tile(clean[path], (shots, 1)), time.sample_rate_hz, rng)
        none, window = np.zeros(shots, bool), time.between(*target.window_s)
        it = average_shots(fired, time, window, target.band_hz, none, none)
        quality = Quality(shots_used=it.used, signal_to_noise=it.signal_to_noise)
        return Waveform(target=target, time=time, quality=quality, volts=it.volts)

    return take


def scanned(take, plan, enough=None):
    """The findings, the modelled time and the number of paths."""
    stopping, worker, station = Stopping(enough), AnalysisWorker(), STATION.for_analysis()
    waveforms, takes, verdicts = [], [], []
    while steps := plan.next_steps(len(waveforms), verdicts):
        for step in steps:
            (target,), done = step.targets, False
            while not done:
                takes.append((target.tx_mm, target.rx_mm, shots := stopping.shots(step)))
                done = stopping.suffices(step, shots, [waveform := take(target.path, shots)])
            waveforms.append(waveform)
        # Provisional verdicts come a few at a time, each from the calibration so far.
        while not verdicts[len(waveforms) - 1 :] and len(waveforms) < len(STATION.paths):
            count = 8 if verdicts else ANALYSIS.calibration_waveforms
            job = Judge(station=station, scan=1, steps={0: waveforms[len(verdicts) :][:count]})
            verdicts += next(worker.work(job)).verdicts
    findings = ANALYSIS.conclude(waveforms, None).findings
    return findings, scan_times.modelled_s(STATION, takes), len(waveforms)


def each_way(truth, rng, names=tuple(WAYS)):
    take = taker(truth, rng)
    return {name: scanned(take, *WAYS[name]) for name in names}


def nearest(indications, place):
    """The indication that overlaps an indication or a damage, if one does."""
    apart_mm = {
        index: distance_mm
        for index, it in enumerate(indications)
        if (distance_mm := math.dist((it.x_mm, it.y_mm), (place.x_mm, place.y_mm)))
        < max(it.diameter_mm, place.diameter_mm) / 2
    }
    return indications[min(apart_mm, key=apart_mm.get)] if apart_mm else None


def random_plates(count, rng):
    tallies, lists = defaultdict(Counter), defaultdict(lambda: defaultdict(list))
    for number in range(count):
        truth = random_plate(STATION, rng)
        results = each_way(truth, rng, (FULL, "both"))
        full = results[FULL][0]
        for name, (findings, time_s, paths) in results.items():
            found = findings.indications
            pairs = [(it, nearest(found, it)) for it in full.indications]
            same = len(found) == len(pairs) and all(it for _, it in pairs)
            same = same and findings.condition == full.condition
            tallies[name].update(
                same=same,
                found=sum(bool(nearest(found, it)) for it in truth.damages),
                damages=len(truth.damages),
                false=sum(not nearest(truth.damages, it) for it in found),
                passed=bool(truth.damages) and findings.condition == "healthy",
            )
            lists[name]["time_s"].append(time_s)
            lists[name]["paths"].append(paths)
            lists[name]["moved_mm"] += [
                math.dist((a.x_mm, a.y_mm), (b.x_mm, b.y_mm)) for a, b in pairs if b
            ]
            if missed := [it for it in truth.damages if not nearest(found, it)]:
                stated = {key: it for key, it in findings.measures.items() if "detectable" in key}
                print(f"Plate {number}, {name}: {findings.condition}, without {_listed(missed)}")
                print(f"  {stated or findings.reasons}")
            if not same:
                print(f"Plate {number}, with {_listed(truth.damages)}:")
                for way, it in ((FULL, full), (name, findings)):
                    print(f"  {way}: {it.condition}, {_listed(it.indications)}, {it.reasons}")
    print(f"{count} random plates. The lab's script takes {LAB_S:.0f} s.")
    for name, tally in tallies.items():
        times_s, moved_mm = lists[name]["time_s"], lists[name]["moved_mm"] or [0]
        print(
            f"{name:15}{np.mean(lists[name]['paths']):4.0f} paths, {np.mean(times_s):3.0f} s: "
            f"{LAB_S / np.mean(times_s):.2f} x as fast (least {LAB_S / max(times_s):.2f}); same "
            f"indications on {tally['same']}, moved {np.median(moved_mm):.1f} mm (most "
            f"{max(moved_mm):.1f}); {tally['found']} of {tally['damages']} damages found, "
            f"{tally['false']} false, {tally['passed']} damaged plates called healthy",
            flush=True,
        )


def _listed(places):
    return [tuple(round(getattr(it, key), 2) for key in _SIZE) for it in places]


def faint_damage(count, rng):
    print(f"Of {count} plates with one faint damage, those that are not called healthy:")
    times_s = defaultdict(list)
    for diameter_mm, depth_mm in FAINT_MM:
        flagged = Counter()
        for x_mm, y_mm in rng.uniform(-135, 135, (count, 2)):
            damage = Thinning(x_mm=x_mm, y_mm=y_mm, diameter_mm=diameter_mm, depth_mm=depth_mm)
            truth = PlateTruth(damages=(damage,), temperature_c=rng.uniform(0, 40))
            for name, (findings, time_s, _) in each_way(truth, rng).items():
                flagged[name] += findings.condition != "healthy"
                times_s[name].append(time_s)
        print(f"  {diameter_mm} mm across, {depth_mm} mm deep: {dict(flagged)}", flush=True)
    print("  times as fast:", {name: f"{LAB_S / np.mean(it):.2f}" for name, it in times_s.items()})


if __name__ == "__main__":
    full = "--full" in sys.argv
    random_plates(50 if full else 4, np.random.default_rng(1))
    faint_damage(8 if full else 1, np.random.default_rng(2))
