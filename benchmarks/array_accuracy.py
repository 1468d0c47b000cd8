"""How often the array names the right region, and how far off its position is, on SIMULATED data.

Every scan is 10 C from its baseline. A region counts as right only if the damage is found, and the
network and the image agree on it. A damage that is not found has an infinite position error.

    python benchmarks/array_accuracy.py                 the shipped model, on random plates
    python benchmarks/array_accuracy.py --limits        what `healthy` rules out; two damages
    python benchmarks/array_accuracy.py --folds         models trained on 21 of the 28 positions
    python benchmarks/array_accuracy.py --instruments   whole scans of the shipped station
"""

import argparse
import math
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests" / "support"))

import numpy as np
from array_sites import SITES_MM, STATION, damage_at, untracked
from composite import against, array_waveforms, rim_of_mm

from toneburst.daemon import kinds
from toneburst.daemon.kinds.array import demo, training
from toneburst.daemon.kinds.array.simulation import averaged_scan, specimen
from toneburst.daemon.pipeline.coordinator import Coordinator

AWAY_C = 10


def scanner(analysis, rng, away_c=AWAY_C):
    """Concludes scans of one random plate, with whatever damages it is given."""
    layout, time, truth = STATION.layout, STATION.acquisition.time, training.random_plate(rng)
    later_c = truth.temperature_c + rng.choice([-away_c, away_c])
    later = truth.model_copy(update={"temperature_c": later_c})
    before, plate = (specimen(layout, it, time) for it in (truth, later))
    comparison = against(averaged_scan(STATION, before, before.healthy(layout.pairs), rng))
    healthy = plate.healthy(layout.pairs)

    def scan(*damages):
        echo = sum(plate.scattered(layout.pairs, it) for it in damages)
        volts = averaged_scan(STATION, plate, healthy + echo, rng)
        return analysis.conclude(array_waveforms(volts), comparison)

    return scan


def scans_of(analysis, sites_mm, rng):
    """The conclusion for each site, all on one random plate. A site of None is no damage."""
    scan = scanner(analysis, rng)
    return [(it, scan() if it is None else scan(damage_at(it))) for it in sites_mm]


def report(title, results, in_regions=True):
    errors_mm, right = [], 0
    for at_mm, findings in results:
        found = findings.indications[0] if findings.indications else None
        errors_mm.append(math.dist(at_mm, (found.x_mm, found.y_mm)) if found else math.inf)
        region = np.linalg.norm(SITES_MM.mean(axis=1) - at_mm, axis=1).argmin() + 1
        right += bool(found) and found.note.startswith(f"in region_{region}")
    middle, high = np.quantile(errors_mm, [0.5, 0.95], method="higher")
    extra = sum(len(findings.indications) > 1 for _, findings in results)
    named = f"region right in {right} ({right / len(results):.1%}), " if in_regions else ""
    print(
        f"{title}: {len(results)} scans, found in {np.isfinite(errors_mm).sum()}, {named}"
        f"median error {middle:.1f} mm, 95th percentile {high:.1f} mm, "
        f"a further indication in {extra}",
        flush=True,
    )


def rapid_error_mm(at_mm, conclusion):
    image = conclusion.maps["rapid"]
    row, column = np.unravel_index(image.values.argmax(), image.values.shape)
    rows, columns = image.values.shape
    peak_mm = np.linspace(*image.x_mm, columns)[column], np.linspace(*image.y_mm, rows)[row]
    return math.dist(at_mm, peak_mm)


def shipped(plates, rng):
    analysis, sited, anywhere, healthy = kinds.analysis_for(STATION), [], [], Counter()
    for plate in range(plates):
        others = [*rng.uniform((50, 50), (450, 450), (2, 2)), None, None]
        scans = scans_of(analysis, [*SITES_MM[:, plate % 4], *others], rng)
        sited += scans[:7]
        anywhere += scans[7:9]
        healthy.update(it.findings.condition for _, it in scans[9:])
    report("The 28 positions", [(mm, it.findings) for mm, it in sited])
    print(f"  RAPID's median error: {np.median([rapid_error_mm(*it) for it in sited]):.0f} mm")
    report("Anywhere", [(mm, it.findings) for mm, it in anywhere], in_regions=False)
    print(f"No damage: {dict(healthy)}")


def limits(plates, rng):
    """Damage at the rim of a healthy scan's coverage, from its stated size up; then two at once."""
    analysis, tallies, stated = kinds.analysis_for(STATION), defaultdict(Counter), []
    for plate in range(plates):
        scan = scanner(analysis, rng, away_c=(0, 10, 20)[plate % 3])
        sound = scan()
        tallies["No damage"][sound.findings.condition] += 1
        if sound.findings.condition != "healthy":
            continue
        stated.append(sound.findings.measures)
        least_mm = stated[-1]["detectable_new_damage_mm"]
        sizes_mm = {"stated": [least_mm] * 6, "larger": np.geomspace(1.3 * least_mm, 60, 6)}
        for name, diameters_mm in sizes_mm.items():
            for diameter_mm in diameters_mm:
                at_mm = rng.choice(rim_of_mm(sound.maps["coverage"]))
                condition = scan(damage_at(at_mm, diameter_mm)).findings.condition
                tallies[f"At the rim, {name}"][condition] += 1
        while math.dist(*(pair_mm := rng.uniform(80, 420, (2, 2)))) < 60:
            pass
        found = scan(*map(damage_at, pair_mm)).findings.indications
        listed = sum(any(math.dist(mm, (it.x_mm, it.y_mm)) < 15 for it in found) for mm in pair_mm)
        tallies["Two damages"][f"{listed} listed of {len(found)} indications"] += 1
    for name, tally in tallies.items():
        print(f"{name}: {dict(tally)}")
    for name in ("detectable_new_damage_mm", "coverage_percent", "plate_coverage_percent"):
        print(name, np.quantile([it[name] for it in stated], [0, 0.5, 1]))


def folds(plates, rng, folder):
    results = []
    for fold in range(4):
        request = kinds.TrainingRequest(fold, untracked, options={"plates": "100"})
        model = training.train(STATION, request, list(np.delete(SITES_MM, fold, axis=1)))
        (file := folder / f"{fold}.safetensors").write_bytes(model.to_bytes())
        analysis = kinds.analysis_for(STATION.with_model(file))
        for _ in range(plates // 4):
            results += [(mm, it.findings) for mm, it in scans_of(analysis, SITES_MM[:, fold], rng)]
    report("Each position held out in turn", results)


def through_instruments(folder):
    baselines, station = demo.stations(STATION)
    results = []
    with Coordinator(folder) as coordinator:
        for baseline in baselines:
            coordinator.scan(baseline, simulate=True)
        for seed, at_mm in enumerate(SITES_MM.reshape(-1, 2), 100):
            truth = station.simulation.composite.model_copy(update={"damages": (damage_at(at_mm),)})
            bench = station.simulation.model_copy(update={"composite": truth, "seed": seed})
            scan = coordinator.scan(station.model_copy(update={"simulation": bench}), simulate=True)
            results.append((at_mm, scan.findings))
    report("The 28 positions, through the instruments", results)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--limits", action="store_true")
    parser.add_argument("--folds", action="store_true")
    parser.add_argument("--instruments", action="store_true")
    parser.add_argument("--plates", type=int, default=60)
    parser.add_argument("--seed", type=int, default=2024)
    arguments = parser.parse_args()
    rng = np.random.default_rng(arguments.seed)
    print(f"SIMULATED data, {AWAY_C} C from the baseline")
    with tempfile.TemporaryDirectory() as folder:
        if arguments.instruments:
            through_instruments(Path(folder))
        elif arguments.limits:
            limits(arguments.plates // 2, rng)
        elif arguments.folds:
            folds(arguments.plates, rng, Path(folder))
        else:
            shipped(arguments.plates, rng)


if __name__ == "__main__":
    main()
