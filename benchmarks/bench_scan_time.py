"""Wall time of plate scans on the real-time simulators, beside their floor and a lab's script.

Each scan has a bench of its own, and they run side by side. With --full, that takes 12 minutes.

Usage: python benchmarks/bench_scan_time.py [--full]
"""

import multiprocessing
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path

import measuring
import raster_scan
import scan_times
import yaml

from toneburst.daemon import kinds
from toneburst.daemon.acquisition.rig import Rig
from toneburst.daemon.pipeline.coordinator import Coordinator
from toneburst.daemon.simulation.benches import StationBench
from toneburst.daemon.station.campaign import Campaign
from toneburst.daemon.station.loading import load_station, template

ENOUGH_SIGNAL_TO_NOISE = 50
SCANS = {
    "default": {},
    "default, scope without FastFrame": {"family": "mdo3000"},
    "stopping early": {"enough": ENOUGH_SIGNAL_TO_NOISE},
    "coarse, stopping early": {"enough": ENOUGH_SIGNAL_TO_NOISE, "coarse": True},
}


@contextmanager
def on_a_bench(full, family="dpo5000", enough=None):
    """The template, or its first three probe positions, homed and standing at the first path."""
    values = yaml.safe_load(template("plate").read_text())
    values["simulation"] |= {"realtime": True, "scope_family": family}
    values["acquisition"]["enough_signal_to_noise"] = enough
    if not full:
        del values["layout"][1:]
        values["layout"][0]["probe"] |= {"to_mm": [-100, 160], "positions": 3}
    station = kinds.station_from(values)
    with closing(StationBench(station)) as simulated:
        with closing(Rig(simulated.instruments)) as rig:
            rig.motion.move(kinds.plan_for(station).next_steps(0, ())[0].positions_mm)
        yield station.model_copy(update={"instruments": simulated.instruments})
        if simulated.bench.moves_with_beam_on or simulated.bench.carriers["probe"].drags:
            sys.exit("a stage moved with the shutter open or the probe down")


def lab_scan(full):
    with on_a_bench(full) as station:
        started_s = time.perf_counter()
        waveforms = raster_scan.scan(station)
        wall_s = time.perf_counter() - started_s
    if min(it[1500:].max() for it in waveforms) < 0.1:
        sys.exit("the lab's script recorded a path without a signal")
    takes = [(*ends_mm, station.acquisition.shots) for ends_mm in raster_scan.raster(station)]
    return wall_s, scan_times.modelled_s(station, takes, lab=True)


def our_scan(full, coarse=False, **bench):
    """From the scan's start to its committed conclusion."""
    times_s = {}
    with (
        on_a_bench(full, **bench) as station,
        tempfile.TemporaryDirectory() as folder,
        Coordinator(Path(folder), lambda it: times_s.update({it.type: time.perf_counter()})) as run,
    ):
        scan = run.scan(station, campaign=Campaign(name="timed", coarse=coarse))
        waveforms = run.store.waveforms(scan.id)
    takes = [(it.target.tx_mm, it.target.rx_mm, it.quality.shots_used) for it in waveforms]
    shots = sum(it[2] for it in takes)
    dead_s = scan_times.SINGLE_DEAD_S if "family" in bench else scan_times.FASTFRAME_DEAD_S
    wall_s = times_s["scan_closed"] - times_s["scan_started"]
    floors_s = scan_times.floors_s(station, [it[:2] for it in takes], shots, dead_s)
    return len(takes), shots, wall_s, scan_times.modelled_s(station, takes), floors_s, scan.findings


def array_shots():
    steps = kinds.plan_for(load_station(template("array"))).next_steps(0, ())
    ours, one_by_one = (sum(it.shots * count(it) for it in steps) for count in (bool, _paths_of))
    measuring.show("Array scan's shots, against one path to a shot", ours, one_by_one, "", 3)


def _paths_of(step):
    return len({it.path for it in step.targets})


def main(full):
    with ProcessPoolExecutor(len(SCANS) + 1, multiprocessing.get_context("spawn")) as pool:
        lab = pool.submit(lab_scan, full)
        ours = {name: pool.submit(our_scan, full, **how) for name, how in SCANS.items()}
        lab_s, modelled_s = lab.result()
        print(f"Lab's script: {lab_s:.0f} s (modelled: {modelled_s:.0f} s)")
        for name, future in ours.items():
            paths, shots, wall_s, modelled_s, (floor_s, overlapped_s), findings = future.result()
            print(
                f"{name}: {paths} paths, {shots} shots kept, {wall_s:.0f} s (modelled: "
                f"{modelled_s:.0f} s), {lab_s / wall_s:.2f} x as fast as the script\n"
                f"  {wall_s / floor_s:.2f} x the floor of {floor_s:.0f} s (target 1.10), "
                f"{wall_s / overlapped_s:.2f} x the {overlapped_s:.0f} s with arming during moves"
            )
            for it in findings.indications if full else ():
                print(f"  ({it.x_mm}, {it.y_mm}) mm, {it.diameter_mm} across, {it.depth_mm} deep")
    array_shots()


if __name__ == "__main__":
    main("--full" in sys.argv)
