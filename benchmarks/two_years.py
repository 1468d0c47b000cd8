"""Two simulated years of a pipe outdoors, from two summer weeks of baselines."""

import argparse
import sys
import tempfile
from collections import Counter
from contextlib import closing
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "tests" / "support"))

from monitored import OutdoorPipe

from toneburst.daemon.store.writer import Store
from toneburst.models.physics.steering import Balance
from toneburst.models.specimens.pipe_truth import Feature

WINTER_DAY = 160
GROWTH_PERCENT_PER_YEAR = 20
PLACES_M = {"in plain pipe": 2.6, "at a weld": 1.5}
FAILURES = {
    "one coil dead": {"dead_coils": (2,)},
    "one coil half debonded": {"transmit": Balance(gain=0.7), "receive": Balance(gain=0.7)},
    "the strip debonded": {"coupling": 0.15},
}


def healthy_years(pipe: OutdoorPipe, days: float) -> None:
    scans = []
    while pipe.day < days:
        scans.append(pipe.next_scan())
    conditions = Counter(scan.findings.condition for scan in scans if scan.findings)
    reasons = Counter(reason for scan in scans for reason in scan.findings.reasons)
    summer_c, all_c = pipe.temperatures_c[: pipe.baseline_scans], pipe.temperatures_c
    print(f"Baselines: {len(summer_c)} scans, {min(summer_c):.0f} to {max(summer_c):.0f} C")
    print(f"Healthy: {len(scans)} scans, {min(all_c):.0f} to {max(all_c):.0f} C")
    print(f"  judged {1 - conditions['inconclusive'] / len(scans):.1%}, {dict(conditions)}")
    print(f"  alarms ever raised: {pipe.alarms(include_cleared=True)}")
    for reason, count in reasons.most_common(5):
        print(f"  {count} times: {reason}")


def growing_defect(pipe: OutdoorPipe, place: str, distance_m: float) -> None:
    while pipe.day < WINTER_DAY + 365:
        days = pipe.day - WINTER_DAY
        percent = 0.01 + GROWTH_PERCENT_PER_YEAR * days / 365.25
        defect = Feature(label="corrosion", distance_m=distance_m, cross_section_percent=percent)
        before, scan = pipe.alarms("damage", include_cleared=True), pipe.next_scan([defect])
        for key in set(pipe.alarms("damage")) - set(before):
            print(f"Corrosion {place}: {key} alarm after {days:.0f} days, at {percent:.1f} %")
        if "change" in pipe.alarms("damage"):
            for it in scan.findings.indications:
                if it.label == "change":
                    print(
                        f"  at {it.distance_m} m, echo {it.cross_section_percent} %, {it.measures}"
                    )
            return
    print(f"Corrosion {place}: NO CHANGE ALARM in a year")


def in_winter(pipe: OutdoorPipe) -> OutdoorPipe:
    for _ in range(pipe.baseline_scans):
        pipe.next_scan()
    pipe.day = WINTER_DAY
    return pipe


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--hours-apart", type=float, default=13)
    parser.add_argument("--days", type=float, default=730)
    options = parser.parse_args()
    print("Simulated data")
    with tempfile.TemporaryDirectory() as folder, closing(Store(Path(folder))) as store:

        def new_pipe() -> OutdoorPipe:
            return OutdoorPipe(store, options.seed, options.hours_apart)

        healthy_years(new_pipe(), options.days)
        for place, distance_m in PLACES_M.items():
            growing_defect(in_winter(new_pipe()), place, distance_m)
        for name, failure in FAILURES.items():
            pipe = in_winter(new_pipe())
            for _ in range(8):
                pipe.next_scan(**failure)
            damage = pipe.alarms("damage", include_cleared=True)
            print(f"With {name}: equipment {pipe.alarms('equipment')}, damage {damage}")


if __name__ == "__main__":
    main()
