"""What the speed benchmarks share."""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.request import Request, urlopen

TONEBURST = Path(sys.executable).with_name("toneburst")

# As toneburst does for its own processes. It must precede numpy's import.
for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ.setdefault(name, "1")


@dataclass
class Cost:
    wall_s: float
    cpu_s: float
    """Of the command and its children together."""
    peak_mb: float
    """Of the largest of them."""
    output: str


def cost_of(*command):
    """A child's peak memory starts from this process's, so keep this one small."""
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        started_s = time.perf_counter()
        child = subprocess.Popen(list(map(str, command)), stdout=output, stderr=errors)
        _, child.returncode, used = os.wait4(child.pid, 0)
        wall_s = time.perf_counter() - started_s
        for file in (output, errors):
            file.seek(0)
        if child.returncode:
            sys.exit(f"{' '.join(map(str, command))} failed:\n{errors.read()}")
        return Cost(wall_s, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024, output.read(9999))


def cpu_s_of(pid):
    """Another process's clock, as clock_getcpuclockid names it."""
    return time.clock_gettime(~pid << 3 | 2)


def peak_mb_of(pid):
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024


@contextmanager
def served(station, data):
    """A simulated service's process id, and a function that fetches one of its routes."""
    command = [TONEBURST, "serve", station, "--simulate", "--data", data, "--port", "0", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as service:
        try:
            url = json.loads(service.stdout.readline())["url"].rstrip("/")
            headers = {"Authorization": f"Bearer {(data / 'token').read_text()}"}

            def get(route):
                with urlopen(Request(url + route, headers=headers)) as reply:
                    return reply.read()

            yield service.pid, get
        finally:
            service.terminate()


def best_of(rounds, repeats, *steps, clock=time.perf_counter):
    """The time of each step. They take turns, so that a busy machine slows them alike."""
    best_s = [float("inf")] * len(steps)
    for _ in range(rounds):
        for index, step in enumerate(steps):
            started_s = clock()
            for _ in range(repeats):
                step()
            best_s[index] = min(best_s[index], (clock() - started_s) / repeats)
    return best_s


def show(what, ours, baseline, unit, target=None):
    ratio = baseline / ours
    verdict = f"  target {target}: {'met' if ratio >= target else 'MISSED'}" if target else ""
    print(
        f"{what:58}{ours:8.3g} against {baseline:6.3g} {unit:3}{ratio:6.1f} x{verdict}", flush=True
    )
