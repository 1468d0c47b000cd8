"""Every command, API call and dashboard view, on a job and on ten times that job.

Usage: python benchmarks/bench_scale.py [--full] [--keep FOLDER] [paths|samples|scans ...]

`--full` goes up to 4608 paths, 10 million samples and 10,000 scans; the default is a tenth of that.
"""

import argparse
import json
import shutil
import sys
import tempfile
from pathlib import Path

from measuring import TONEBURST, cost_of, cpu_s_of, peak_mb_of, served

TEMPLATE = Path(__file__).parents[1] / "config/plate.yaml"
SIZES = {"paths": (5, 15, 48), "samples": (10**5, 10**6, 10**7), "scans": (100, 1000, 10_000)}
COMMANDS = (
    "status",
    "alarms list",
    "baseline show",
    "report",
    "report --all",
    "verify",
    "backup --out OUT/copy",
    *(f"export --out OUT/{name}" for name in ("a.h5", "a.mat", "a.csv", "manifest")),
)
ROUTES = (
    "/metrics",
    "/api/status",
    "/api/alarms",
    "/api/scans",
    "/api/scans/{scan}",
    "/api/views/history",
    "/api/views/scans?series=1",
    "/api/views/scans/{scan}",
    "/api/views/scans/{scan}/verdicts?after=0",
    "/api/views/scans/{scan}/path?name=E1-R1",
    "/api/views/paths",
    "/api/views/report?scan={scan}",
)


def record(folder, scans, paths, samples):
    """A train of echoes in noise."""
    import numpy as np

    rng, burst = np.random.default_rng(0), np.hanning(500) * np.sin(np.arange(500) * np.pi / 50)
    echoes = np.outer(rng.normal(size=samples // 1000), np.pad(burst, 250)).ravel()
    volts = echoes + 0.01 * rng.standard_normal((min(scans, 100) * paths, samples), np.float32)
    np.save(folder / "volts.npy", volts.astype(np.float32))
    rows = (
        f"{row // paths},E1-R{row % paths + 1},volts.npy,{row % len(volts)},1e6\n"
        for row in range(scans * paths)
    )
    (folder / "manifest.csv").write_text("scan,path,file,row,sample_rate_hz\n" + "".join(rows))


def fill(folder, what, size):
    """Makes the data folder, and returns what that cost."""
    station, data = folder / "station.yaml", ("--data", folder / "data", "--json")
    positions = size if what == "paths" else 15
    station.write_text(TEMPLATE.read_text().replace("positions: 15", f"positions: {positions}"))
    if what == "paths":
        return {
            "check": cost_of(TONEBURST, "check", station, "--simulate"),
            "scan": cost_of(TONEBURST, "scan", station, "--simulate", *data),
            "replay": cost_of(TONEBURST, "replay", folder / "data", "--data", folder / "again"),
        }
    scans, paths, samples = (size, 2, 1000) if what == "scans" else (3, 1, size)
    # In a child, since a process's peak memory is handed down.
    cost_of(sys.executable, __file__, "--record", folder, scans, paths, samples)
    baseline = ("--baseline-scans", min(scans - 1, 20))
    return {"replay": cost_of(TONEBURST, "replay", folder, *baseline, *data)}


def command_costs(folder):
    with tempfile.TemporaryDirectory(dir=folder) as out:
        costs = {
            it.replace("--out OUT/", ""): cost_of(
                TONEBURST, *it.replace("OUT", out).split(), "--data", folder / "data"
            )
            for it in COMMANDS
        }
    return costs | {"inspect": cost_of(TONEBURST, "inspect", folder / "data")}


def route_costs(folder):
    """The service's processor time for each call, and its peak memory so far."""
    with served(folder / "station.yaml", folder / "data") as (pid, get):
        scan = json.loads(get("/api/status"))["last_scan"]["id"]
        for route in ROUTES:
            taken_s = []
            for _ in range(2):  # the first call may import what it needs
                before_s = cpu_s_of(pid)
                get(route.format(scan=scan))
                taken_s.append(cpu_s_of(pid) - before_s)
            yield route, (min(taken_s), peak_mb_of(pid))


def costs_at(folder, what, size):
    costs = {}
    if not folder.exists():
        folder.mkdir(parents=True)
        costs = fill(folder, what, size)
    costs |= command_costs(folder)
    shutil.rmtree(folder / "data/reports")
    return {key: (it.cpu_s, it.peak_mb) for key, it in costs.items()} | dict(route_costs(folder))


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--full", action="store_true")
    parser.add_argument("--keep", type=Path, help="make the data folders here, or use them again")
    parser.add_argument("what", nargs="*", default=list(SIZES))
    asked = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for what in asked.what:
            sizes = SIZES[what][asked.full :][:2]
            root = asked.keep or Path(scratch)
            small, large = (costs_at(root / f"{what}-{it}", what, it) for it in sizes)
            counts = [2 * it**2 if what == "paths" else it for it in sizes]
            print(f"{counts[0]:,} and {counts[1]:,} {what}: processor time, growth, peak memory")
            for key in (it for it in small if it in large):
                (small_s, small_mb), (large_s, large_mb) = small[key], large[key]
                print(
                    f"  {key:42}{small_s:8.3f}{large_s:9.3f} s{large_s / small_s:6.1f} x"
                    f"{small_mb:6.0f}{large_mb:6.0f} MB",
                    flush=True,
                )


if __name__ == "__main__":
    if sys.argv[1:2] == ["--record"]:
        record(Path(sys.argv[2]), *map(int, sys.argv[3:]))
    else:
        main()
