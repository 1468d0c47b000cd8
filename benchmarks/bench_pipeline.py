"""The cost of a path from wire to durable verdict, and of a whole replay, beside a lab's script.

Usage: python benchmarks/bench_pipeline.py [ROUNDS]
"""

import csv
import json
import sys
import tempfile
import time
from pathlib import Path

from measuring import TONEBURST, cost_of, cpu_s_of, show

LAB_SCRIPT = Path(__file__).with_name("lab_script.py")


def record(folder, station, shots):
    """The template's 450 paths, simulated."""
    import numpy as np

    from toneburst.models.specimens.plate import PlateSpecimen

    plate, base, rng = station.plate, station.acquisition.time, np.random.default_rng(0)
    truth = station.simulation.plate
    specimen = PlateSpecimen(plate.material, plate.thickness_mm, plate.size_mm, truth, base)
    clean = np.repeat([specimen.trace(*ends, rng) for ends in station.paths.values()], shots, 0)
    folder.mkdir()
    np.save(folder / "shots.npy", station.simulation.shots(clean, base.sample_rate_hz, rng))
    with (folder / "manifest.csv").open("w") as file:
        rows = csv.writer(file)
        rows.writerow(
            ["path", "file", "row", "sample_rate_hz", "tx_x_mm", "tx_y_mm", "rx_x_mm", "rx_y_mm"]
        )
        repeated = (it for it in station.paths.items() for _ in range(shots))
        for row, (path, (tx_mm, rx_mm)) in enumerate(repeated):
            rows.writerow([path, "shots.npy", row, base.sample_rate_hz, *tx_mm, *rx_mm])


def path_costs_s(recording, station, folder):
    """From a scan's start to its last path's committed verdict: wall time, and each process's."""
    from toneburst.daemon.pipeline.coordinator import Coordinator
    from toneburst.daemon.recordings.opening import open_recording

    readings = []

    def read_clocks(event):
        if event.type in ("scan_started", "paths_judged"):
            pids = coordinator.process_ids().items()
            clocks = {role: cpu_s_of(pid) for role, pid in pids}
            readings.append(clocks | {"wall": time.perf_counter()})

    with Coordinator(folder, read_clocks) as coordinator:
        for _ in range(2):  # the first overlaps start-up, which the script's figure leaves out too
            readings.clear()
            list(coordinator.replay(open_recording(recording), station))
    return {it: (readings[-1][it] - readings[0][it]) / len(station.paths) for it in readings[0]}


def main(scratch, rounds):
    from toneburst.daemon.station.loading import load_station, template

    station = load_station(template("plate"))
    for shots in (1, 8):
        recording = scratch / f"recording-{shots}"
        record(recording, station, shots)
        labs, replays, paths = [], [], []
        for turn in range(rounds):
            out = scratch / f"{shots}-{turn}"
            out.mkdir()
            labs.append(cost_of(sys.executable, LAB_SCRIPT, recording, out / "lab"))
            replay = ("replay", recording, "--station", station.file, "--data", out / "whole")
            replays.append(cost_of(TONEBURST, *replay))
            paths.append(path_costs_s(recording, station, out / "paths"))
        lab_paths = [json.loads(it.output.splitlines()[-1]) for it in labs]
        lab_ms = {key: 1e3 * min(it[key] for it in lab_paths) for key in lab_paths[0]}
        ms = {key: 1e3 * min(it[key] for it in paths) for key in paths[0]}
        own_ms = ms["acquisition"] + ms["coordinator"] + ms["analysis"]

        print(f"450 simulated paths of 6000 samples, {shots} to an average")
        show("  A path: processor time, without the simulator", own_ms, lab_ms["cpu_s"], "ms", 4)
        print("   ", ", ".join(f"{key} {ms[key]:.2f} ms" for key in ms if key != "wall"))
        show("  A path: wall time, with the simulator", ms["wall"], lab_ms["wall_s"], "ms")
        for clock, key, target in (("wall", "wall_s", 2), ("processor", "cpu_s", None)):
            ours_s, lab_s = (min(getattr(it, key) for it in runs) for runs in (replays, labs))
            show(f"  The whole command and its image: {clock} time", ours_s, lab_s, "s", target)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder), int(sys.argv[1]) if sys.argv[1:] else 1)
