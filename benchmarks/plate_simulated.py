"""The shipped plate model on simulated plates that it was not trained on.

python benchmarks/plate_simulated.py [cases] [pristine] [sizing] [detection] [limits]
"""

import math
import sys
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests" / "support"))

import numpy as np
from plates import scan_of, thinning

from toneburst.daemon import kinds
from toneburst.daemon.station.loading import load_station, template
from toneburst.models.specimens.noise import ShotNoise
from toneburst.models.specimens.plate_truth import Thinning

STATION = load_station(template("plate"))
ANALYSIS = kinds.analysis_for(STATION)
NOISE_V = ShotNoise().noise_v / math.sqrt(STATION.acquisition.shots)


def scanned(rng, *damages, paths=(), **truth):
    """The conclusion, and the true labels. The analysis is not told the temperature."""
    truth = {"temperature_c": rng.uniform(0, 40), **truth}
    waveforms, labels = scan_of(STATION, *damages, seed=rng, only=paths, noise_v=NOISE_V, **truth)
    return ANALYSIS.conclude(waveforms, None), labels


def somewhere(rng, diameter_mm, depth_mm, **shape):
    x_mm, y_mm = rng.uniform(-110, 110, 2).round()
    return Thinning(x_mm=x_mm, y_mm=y_mm, diameter_mm=diameter_mm, depth_mm=depth_mm, **shape)


def match(damage, conclusion):
    """The indication whose centre lies in the damage, if there is one."""
    found = conclusion.findings.indications
    return next((it for it in found if damage.covers((it.x_mm, it.y_mm))), None)


def cases(rng):
    irregular = {"slope": 0.4, "irregularity": 0.2}
    plates = {
        "two damages": [
            Thinning(x_mm=-70, y_mm=35, diameter_mm=40, depth_mm=0.06),
            Thinning(x_mm=50, y_mm=-65, diameter_mm=30, depth_mm=0.12),
        ],
        "two damages at random": [somewhere(rng, 40, 0.06), somewhere(rng, 30, 0.12)],
        "irregular, sloping": [somewhere(rng, 46, 0.08, outline_seed=1, **irregular)],
        "irregular, sloping, deep": [somewhere(rng, 40, 0.2, outline_seed=2, **irregular)],
        "half the wall": [somewhere(rng, 40, 0.9)],
        "wide": [Thinning(x_mm=20, y_mm=0, diameter_mm=120, depth_mm=0.08)],
        "very wide": [Thinning(x_mm=0, y_mm=0, diameter_mm=200, depth_mm=0.05)],
        "in a corner": [Thinning(x_mm=145, y_mm=145, diameter_mm=26, depth_mm=0.1)],
    }
    for name, damages in plates.items():
        findings = scanned(rng, *damages)[0].findings
        print(f"{name}: {findings.condition}")
        for kind, listed in (("true", damages), ("found", findings.indications)):
            for it in listed:
                size = f"{it.diameter_mm} across, {it.depth_mm} deep"
                print(f"  {kind}: ({it.x_mm}, {it.y_mm}), {size} {getattr(it, 'note', '') or ''}")
    findings = scanned(rng, thickness_mm=0.95 * STATION.plate.thickness_mm)[0].findings
    print(f"uniform loss of 5 %: {findings.condition}, {findings.reasons}")


def pristine(rng):
    scans = [scanned(rng, temperature_c=it)[0].findings for it in np.linspace(0, 40, 100)]
    print("100 pristine scans from 0 to 40 C:", dict(Counter(it.condition for it in scans)))
    print("  reasons:", [reason for it in scans for reason in it.reasons])


def sizing(rng, count=20):
    errors, right, confidence, extra = [], [], [], 0
    for _ in range(count):
        damage = somewhere(rng, rng.uniform(25, 60), math.exp(rng.uniform(*np.log([0.03, 0.24]))))
        conclusion, truths = scanned(rng, damage)
        right += [it.label == truth for it, truth in zip(conclusion.verdicts, truths, strict=True)]
        confidence += [it.confidence for it in conclusion.verdicts]
        if found := match(damage, conclusion):
            extra += len(conclusion.findings.indications) - 1
            off_mm = math.dist((found.x_mm, found.y_mm), (damage.x_mm, damage.y_mm))
            ratios = (found.diameter_mm / damage.diameter_mm, found.depth_mm / damage.depth_mm)
            errors.append([off_mm, *100 * np.abs(np.subtract(ratios, 1))])
    print(f"{count} discs: {len(errors)} found, with {extra} further indications")
    print(f"  paths right {np.mean(right):.1%}, at a mean confidence of {np.mean(confidence):.1%}")
    for name, values in zip(
        ("place, mm", "diameter, %", "depth, %"), np.transpose(errors), strict=True
    ):
        print(f"  error in {name}: median {np.median(values):.1f}, worst {values.max():.1f}")


def detection(rng, count=8):
    depths_mm = (0.005, 0.01, 0.015, 0.025, 0.05, 0.9)
    print("| Depth, mm |", " | ".join(map(str, depths_mm)), "|")
    for diameter_mm in (40, 20):
        found = []
        for depth_mm in depths_mm:
            damages = [somewhere(rng, diameter_mm, depth_mm) for _ in range(count)]
            found.append(sum(bool(match(it, scanned(rng, it)[0])) for it in damages))
        print(f"| {diameter_mm} mm across |", " | ".join(f"{it}/{count}" for it in found), "|")


def limits(rng, count=24):
    """Damage of just the sizes that a healthy scan rules out, and wider, where it looks least."""
    coarse = [it.targets[0].path for it in kinds.coarse_plan_for(STATION).next_steps(0, ())]
    sparse = [
        name
        for name, ends_mm in STATION.paths.items()
        if np.all(np.sum(ends_mm, axis=1) % 40 == 20)
    ]
    for name, paths in (("Full", ()), ("First pass of a coarse", coarse), ("Sparse", sparse)):
        least = scanned(rng, paths=paths)[0].findings.measures
        patch_mm, depth_mm, hole_mm = (
            least[f"detectable_{it}_mm"]
            for it in ("patch_diameter", "patch_depth", "hole_diameter")
        )
        for diameter_mm, deep_mm in ((patch_mm, depth_mm), (hole_mm, 1.78)):
            rim_mm = [on_the_rim(rng, corner=number % 3 == 0) for number in range(count)]
            places_mm = [*rim_mm, (0, 0), *rng.uniform(-140, 140, (count // 4 - 1, 2))]
            damages = [thinning(*it, diameter_mm, deep_mm) for it in places_mm]
            tally(f"{name} scan, {diameter_mm} by {deep_mm} mm", damages, rng, paths)
        if not paths:
            wider = [
                thinning(*rng.uniform(-1, 1, 2) * (150 - it / 2), it, depth_mm)
                for it in np.geomspace(30, 290, count // 3)
            ]
            tally("The same depth, 30 to 290 mm across", wider, rng, paths)
            sloping = [
                thinning(*0.97 * on_the_rim(rng, it % 2), patch_mm, depth_mm, slope=0.4)
                for it in range(count // 4)
            ]
            tally("That patch with sloping sides", sloping, rng, paths)


def on_the_rim(rng, corner):
    """Of the shipped layout's coverage, an octagon."""
    ends_mm = np.array([(149.9, 135.8), (135.8, 149.9) if corner else (149.9, 0)])
    place_mm = ends_mm[0] + rng.random() * (ends_mm[1] - ends_mm[0])
    return rng.permutation(place_mm) * rng.choice([-1, 1], 2)


def tally(title, damages, rng, paths):
    """The simulator cannot place the laser or the probe on a damage."""
    ends_mm = {end for name in paths or STATION.paths for end in STATION.paths[name]}
    damages = [it for it in damages if not any(map(it.covers, ends_mm))]
    conditions = [scanned(rng, it, paths=paths)[0].findings.condition for it in damages]
    print(f"{title}: {dict(Counter(conditions))}", flush=True)
    for damage, condition in zip(damages, conditions, strict=True):
        if condition == "healthy":
            print(f"  {condition}: {damage!r}")


if __name__ == "__main__":
    for number, part in enumerate((cases, pristine, sizing, detection, limits)):
        if part.__name__ in sys.argv or not sys.argv[1:]:
            part(np.random.default_rng([2027, number]))
