"""Finds, names and sizes the features of random simulated pipes, through the real drivers."""

import argparse
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
from pipe_bench import STEEL, measure, station_with

from toneburst.daemon import kinds
from toneburst.models.specimens.pipe_features import length_m
from toneburst.models.specimens.pipe_random import random_feature

DEFECTS = ("corrosion", "dent", "groove", "hole")
# The changes to the shipped station, and how far each end lies from the coils.
PIPES = {"102 mm aluminium, 128 kHz": ({}, (1.5, 4.3)), "8-inch steel, 32 kHz": (STEEL, (8, 25))}
# With nothing declared, only a thermometer can tell the velocity.
THERMOMETER = {"driver": "scpi", "address": "TCPIP::127.0.0.1::4002::SOCKET"}
WITHIN_M = 0.02
APART_WAVELENGTHS = 8


def random_station(changes, ends_m, seed, options):
    """Two ends, up to two welds a side, and up to four defects; every fifth pipe has none."""
    rng = np.random.default_rng(seed)
    nominal = station_with(changes)
    frequency_hz = nominal.excitation.frequency_hz
    wavelength_m = nominal.pipe.material.shear_m_per_s / frequency_hz
    apart_m = APART_WAVELENGTHS * wavelength_m
    reach_m = {sign: rng.uniform(*ends_m) for sign in (-1, 1)}
    wanted = [("weld", sign) for sign in reach_m for _ in range(rng.integers(3))]
    defects = rng.integers(1, 5) if seed % 5 else 0
    wanted += [(rng.choice(DEFECTS), rng.choice([-1, 1])) for _ in range(defects)]
    places = {sign * it: "pipe_end" for sign, it in reach_m.items()}
    for label, sign in wanted:
        free = (sign * rng.uniform(apart_m, reach_m[sign]) for _ in range(100))
        clear = (it for it in free if min(abs(it - other) for other in places) > apart_m)
        if at_m := next(clear, None):
            places[at_m] = str(label)
    features = [random_feature(label, at_m, wavelength_m, rng) for at_m, label in places.items()]

    def mismatch():
        return {
            "gain": rng.uniform(0.95, 1.05),
            "delay_s": rng.uniform(-0.005, 0.005) / frequency_hz,
        }

    truth = {
        "features": features,
        "temperature_c": rng.uniform(0, 40),
        "attenuation_db_per_m": nominal.pipe.attenuation_db_per_m * rng.uniform(0.6, 1.4),
        "spacing_error_percent": rng.uniform(-3, 3),
        "coupling": rng.uniform(0.7, 1.3),
        "transmit": mismatch(),
        "receive": mismatch(),
    }
    known = [
        {"label": it.label, "distance_m": it.distance_m + rng.normal(0, 0.003)}
        for it in features
        if it.label in options.declare
    ]
    return station_with(
        changes,
        {
            "known_features": known,
            "instruments": {} if known else {"thermometer": THERMOMETER},
            "excitation": {"other_frequencies_hz": []} if options.one_frequency else {},
            "simulation": {"seed": seed, "pipe": truth},
        },
    )


def compare(station, findings):
    """Each true feature with its indication and its miss, and the indications left over."""
    wavelength_m = station.pipe.material.shear_m_per_s / station.excitation.frequency_hz
    left, rows = list(findings.indications), []
    for feature in station.simulation.pipe.features:
        half_m = length_m(feature, station.pipe, wavelength_m) / 2
        off_m = [max(abs(it.distance_m - feature.distance_m) - half_m, 0) for it in left]
        near = off_m and min(off_m) <= WITHIN_M
        rows.append((feature, left.pop(int(np.argmin(off_m))) if near else None))
    return rows, left


def report(name, results):
    by_label, false_calls, conditions = defaultdict(list), 0, Counter()
    for station, findings in results:
        rows, left = compare(station, findings)
        false_calls += len(left)
        damaged = any(feature.label in DEFECTS for feature, _ in rows)
        conditions[f"{'damaged' if damaged else 'sound'} called {findings.condition}"] += 1
        for feature, found in rows:
            by_label[feature.label].append((feature, found))
    print(f"\n{name}: {len(results)} pipes, {false_calls} false calls; {dict(conditions)}")
    for title, labels in (("features", list(by_label)), ("defects", DEFECTS)):
        hits = [found is not None for label in labels for _, found in by_label[label]]
        print(f"{title} found: {sum(hits)} of {len(hits)}, {np.mean(hits):.1%}")
    print("label      found  named  from middle, mm: median, worst  size / true: 10, 50, 90 %")
    for label, rows in sorted(by_label.items()):
        hits = [(feature, found) for feature, found in rows if found]
        if not hits:
            continue
        off_mm = [1000 * abs(found.distance_m - feature.distance_m) for feature, found in hits]
        sizes = [
            found.cross_section_percent / (100 if label == "pipe_end" else it.cross_section_percent)
            for it, found in hits
        ]
        named = np.mean([found.label == label for _, found in hits])
        print(
            f"{label:10}{len(hits):3}/{len(rows):<3} {named:5.0%} {np.median(off_mm):18.0f} "
            f"{max(off_mm):8.0f}     {np.percentile(sizes, [10, 50, 90]).round(2)}"
        )


def parser():
    it = argparse.ArgumentParser(description=__doc__)
    it.add_argument("--pipes", type=int, default=100)
    it.add_argument("--seed", type=int, default=1000, help="of the first pipe")
    it.add_argument("--declare", nargs="*", default=["weld", "pipe_end"], metavar="LABEL")
    it.add_argument("--one-frequency", action="store_true")
    return it


def main():
    options = parser().parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for name, (changes, ends_m) in PIPES.items():
            model = None
            if changes:
                model = Path(folder) / "model.safetensors"
                request = kinds.TrainingRequest(1, lambda items, _: items)
                model.write_bytes(kinds.train(station_with(changes), request).to_bytes())
            results = []
            for seed in range(options.seed, options.seed + options.pipes):
                station = random_station(changes, ends_m, seed, options).with_model(model)
                conclusion = kinds.analysis_for(station).conclude(measure(station), None)
                results.append((station, conclusion.findings))
            report(name, results)


if __name__ == "__main__":
    main()
