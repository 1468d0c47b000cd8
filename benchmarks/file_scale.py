"""Processor time and peak memory of `inspect`, `export` and opening, on made-up noise.

Usage: python benchmarks/file_scale.py [SCANS,PATHS,SAMPLES ...]
"""

import os
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

SHAPES = ["1,1,10000000", "1,4500,6000", "10000,2,1000"]
TONEBURST = Path(sys.executable).with_name("toneburst")
OPEN = (
    "import sys, pathlib; from toneburst.daemon.recordings.opening import open_recording;"
    "sum(len(it.traces) for it in open_recording(pathlib.Path(sys.argv[1])).scans)"
)


def fill(folder: Path, scans: int, paths: int, samples: int) -> None:
    import numpy as np

    from toneburst.daemon.records import Provenance, Quality, Step, Target, Waveform
    from toneburst.daemon.station.loading import load_station, template
    from toneburst.daemon.store.writer import Store
    from toneburst.models.signal.timebase import TimeBase

    time = TimeBase(sample_rate_hz=2e7, samples=samples)
    volts = np.random.default_rng(0).normal(size=samples)
    waveforms = [
        Waveform(target=Target(path=f"P{n}"), time=time, quality=Quality(), volts=volts)
        for n in range(paths)
    ]
    step = Step(targets=tuple(it.target for it in waveforms), time=time, shots=1)
    station = load_station(template("plate")).for_the_record()
    origin = Provenance(
        source="simulated", station=station, instruments={}, model_sha256=None, software_version="0"
    )
    with closing(Store(folder)) as store, store.transaction():
        series = store.series("noise", "simulated")
        for _ in range(scans):
            store.add_waveforms(store.begin_scan(series, origin, [step]), 0, waveforms)


def cost(*command: object) -> str:
    child = subprocess.Popen(
        list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    )
    assert child.stderr
    errors = child.stderr.read()
    _, status, used = os.wait4(child.pid, 0)
    if status:
        sys.exit(errors.decode())
    return f"{used.ru_utime + used.ru_stime:6.1f} s {used.ru_maxrss / 1024:4.0f} MB"


def main() -> None:
    if sys.argv[1:2] == ["--fill"]:
        fill(Path(sys.argv[2]), *map(int, sys.argv[3].split(",")))
        return
    for shape in sys.argv[1:] or SHAPES:
        with tempfile.TemporaryDirectory() as scratch:
            data = Path(scratch, "data")
            # In a child, since a process's peak memory is handed down.
            cost(sys.executable, __file__, "--fill", data, shape)
            for name in ("data", "a.h5", "a.mat", "manifest", "a.csv"):
                out = Path(scratch, name)
                written = (
                    "" if out == data else cost(TONEBURST, "export", "--data", data, "--out", out)
                )
                opened, inspected = (
                    cost(sys.executable, "-c", OPEN, out),
                    cost(TONEBURST, "inspect", out, "--json"),
                )
                print(
                    f"{shape:14}{name:9} export {written:16} open {opened} inspect {inspected}",
                    flush=True,
                )


if __name__ == "__main__":
    main()
