"""A short, seeded run of the kills benchmark's parts, and a power cut."""

import os
import random
import runpy
import signal
import time
from functools import partial

from services import rows, until

from helpers import ROOT, small_plate

KILLS = runpy.run_path(ROOT / "benchmarks" / "kills.py")


def cut_the_power(trial):
    """Nothing is left to close the shutter, which has its own supply."""
    trial.bench.faults.add("sync_unplugged")
    processes = until(lambda: trial.source_is_on() and trial.client.status().equipment.processes)
    with trial.bench.lock:
        for number in (signal.SIGSTOP, signal.SIGKILL):
            for pid in processes.values():
                os.kill(pid, number)
    trial.stop()
    trial.bench.faults.discard("sync_unplugged")


def test_killing_each_process_and_then_all_at_once_loses_nothing(tmp_path):
    rng, seen = random.Random(1), set()
    values = small_plate(3, acquisition__shots=3, campaigns=[{"name": "always", "every_s": 1}])
    with KILLS["Trial"](values, tmp_path) as trial:
        trial.start()
        until(trial.client.status, pause_s=0.1)
        for role in (*KILLS["ROLES"], "all"):
            until(partial(rows, trial.data, KILLS["NEWER"], len(seen)), pause_s=0.1)
            time.sleep(rng.uniform(0, 0.2))
            if role == "all":
                cut_the_power(trial)
            else:
                trial.kill(role, while_on=True)
            seen |= set(rows(trial.data, KILLS["COMMITTED"]))
            if role in ("coordinator", "all"):
                trial.start()
        result = trial.audit(seen, trial.finish(), {"always": trial.station.paths})
    assert list(result["scans"]) == ["complete"]
    assert result["resumed"]
    faults = "lost duplicated scans_with_a_gap source_on_at_the_end moves_with_source_on"
    assert not [name for name in faults.split() if result[name]]
