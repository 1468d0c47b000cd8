"""Runs one service through many scheduled scans, with random instrument faults and SIGKILLs.

Every stored path is compared with what the bench really produced, and every process is watched for
leaks. Progress goes to stderr. Ctrl-C ends it early, with the figures so far.

    python benchmarks/soak.py --paths 200000
"""

import argparse
import json
import random
import signal
import sys
import tempfile
import threading
import time
from collections import Counter, defaultdict
from contextlib import closing, suppress
from datetime import datetime
from pathlib import Path
from statistics import median_low

from kills import ROLES, Trial  # isort: skip - it puts the tests' support on the path
import soak_stations
from services import rows, until
from soak_truth import MarkedSignals

from toneburst.daemon.client import NoService
from toneburst.daemon.pipeline.campaigns import plan_of
from toneburst.daemon.service.changes import BaselineChange
from toneburst.daemon.store.reader import StoreReader

# As shares of the run: when each process is killed, and how often. A process that is killed often
# hides its leaks, so each also has one long life. The coordinator's spans most of the other kills.
KILLS = (
    ("coordinator", 0.0, 0.04, 3),
    ("acquisition", 0.0, 0.35, 30),
    ("analysis", 0.0, 0.35, 6),
    ("acquisition", 0.9, 1.0, 10),
    ("analysis", 0.9, 1.0, 2),
    ("coordinator", 0.98, 1.0, 2),
)
PATHS_FOR_ALL_KILLS = 100_000
BASELINE_SCANS = 3
WARM_UP_SHARE = 0.2
MOST_GROWTH_PERCENT = 5
LOOK_EVERY_S, REPORT_EVERY_S, STALLED_AFTER_S = 2, 30, 600

NEW_PATHS = """SELECT waveforms.id, scan, step, crc32, started_at, stored_at
    FROM waveforms JOIN scans ON scans.id = scan WHERE waveforms.id > ? ORDER BY waveforms.id"""


class Comparer:
    """Follows the store as it grows. Path number `swap` is given the volts of the last one."""

    def __init__(self, data, signals, swap):
        self._data, self._signals, self._swap = data, signals, swap
        self.paths, self.seen = 0, set()
        self.right, self.failed, self.wrong = 0, Counter(), Counter()

    def catch_up(self):
        with closing(StoreReader(self._data)) as store:
            for number, scan, step, crc32, *times in store.rows(NEW_PATHS, self.paths):
                waveform = store.waveform(number)
                if number == self._swap:
                    waveform = waveform.model_copy(
                        update={"volts": store.waveform(number - 1).volts}
                    )
                self.paths = number
                self.seen.add((scan, step, crc32))
                self._compare(scan, waveform, *(datetime.fromisoformat(it) for it in times))

    def _compare(self, scan, waveform, started_at, stored_at):
        # The store's times are cut to the millisecond.
        between_s = started_at.timestamp(), stored_at.timestamp() + 1e-3
        if fault := waveform.quality.fault:
            self.failed[fault.partition(":")[0]] += 1
        elif objection := self._signals.objection_to(waveform, *between_s):
            self.wrong[objection] += 1
            about = f"scan {scan}, {waveform.target.path}, {waveform.quality}"
            print(f"WRONG: {about}: {objection}", file=sys.stderr)
        else:
            self.right += 1


class Usage:
    """Each process's own memory, descriptors and threads, against the paths stored."""

    def __init__(self):
        self._lives = defaultdict(list)

    def sample(self, processes, paths):
        for role, pid in processes.items():
            with suppress(OSError, KeyError):
                folder = Path(f"/proc/{pid}")
                status = dict(it.split(":", 1) for it in (folder / "status").open())
                # Not the libraries' pages: the kernel takes those back, which would hide a leak.
                memory_mb = sum(int(status[it].split()[0]) for it in ("RssAnon", "VmSwap")) / 1024
                descriptors = len(list((folder / "fd").iterdir()))
                self._lives[role, pid].append(
                    (paths, memory_mb, descriptors, int(status["Threads"]))
                )

    def figures(self):
        """Of each role's longest life: the first tenth after warm-up, and the last."""
        figures = {}
        for (role, _), life in sorted(self._lives.items(), key=lambda it: _paths_in(it[1])):
            # A process that is still starting, as after a kill, has seen no path stored.
            life = [it for it in life if it[0] > life[0][0]] or life
            warm, tenth = int(WARM_UP_SHARE * len(life)), max(len(life) // 10, 1)
            early, late = _usual(life[warm : warm + tenth]), _usual(life[-tenth:])
            figures[role] = {
                "paths": _paths_in(life),
                "memory_mb": [round(early[0], 1), round(late[0], 1)],
                "growth_percent": round(100 * (late[0] / early[0] - 1), 2),
                "descriptors": [early[1], late[1]],
                "threads": [early[2], late[2]],
            }
        return figures


def _usual(samples):
    """Memory is the least seen, since analysis takes more for a while at each close."""
    _, memory_mb, descriptors, threads = zip(*samples, strict=True)
    return min(memory_mb), median_low(descriptors), median_low(threads)


def _paths_in(life):
    return life[-1][0] - life[0][0]


def planned_kills(paths, rng):
    """The latest first, each with the number of paths after which it is due."""
    share = min(paths / PATHS_FOR_ALL_KILLS, 1)
    kills = [
        (paths * rng.uniform(first, last), role)
        for role, first, last, count in KILLS
        for _ in range(max(round(share * count), 1))
    ]
    return sorted(kills, reverse=True)


def run(values, paths, seed, swap, folder, stop):
    rng, usage = random.Random(seed), Usage()
    kills, started_s = planned_kills(paths, rng), time.monotonic()
    with Trial(values, folder) as trial:
        trial.bench.signals = MarkedSignals(trial.station)
        comparer = Comparer(trial.data, trial.bench.signals, swap)

        def figures():
            return {
                "minutes": round((time.monotonic() - started_s) / 60, 1),
                "paths": comparer.paths,
                "right": comparer.right,
                "marked_failed": dict(comparer.failed),
                "wrong": dict(comparer.wrong),
                "faults": trial.bench.faults.struck.total(),
                "kills": dict(trial.killed),
                "processes": usage.figures(),
            }

        trial.start()
        until(trial.client.status)
        reported_s = moved_s = time.monotonic()
        has_baseline = False
        while comparer.paths < paths and not stop.wait(LOOK_EVERY_S):
            before, now_s = comparer.paths, time.monotonic()
            comparer.catch_up()
            moved_s = now_s if comparer.paths > before else moved_s
            assert now_s < moved_s + STALLED_AFTER_S, f"stalled: {trial.client.status()}"
            with suppress(NoService):
                usage.sample(trial.client.status().equipment.processes, comparer.paths)
                has_baseline = has_baseline or _set_baseline(trial)
            if kills and kills[-1][0] < comparer.paths:
                trial.kill(role := kills.pop()[1], rng.random() < 0.5)
                if role == "coordinator":
                    trial.start()
            if now_s > reported_s + REPORT_EVERY_S:
                reported_s = now_s
                print(json.dumps(figures()), file=sys.stderr, flush=True)
        last = trial.finish()
        comparer.catch_up()
        conditions = "SELECT findings ->> 'condition', count(*) FROM scans WHERE id <= ? GROUP BY 1"
        return figures() | {
            **trial.audit(comparer.seen, last, _paths_of_campaigns(trial.station)),
            "conditions": dict(rows(trial.data, conditions, last)),
            "faults_by_name": dict(trial.bench.faults.struck),
        }


def _set_baseline(trial):
    """False until there are enough scans for one."""
    closed = "SELECT id FROM scans WHERE state = 'complete' AND provenance ->> 'campaign' = ?"
    scans = [scan for (scan,) in rows(trial.data, closed, soak_stations.MONITORED)]
    if len(scans) < BASELINE_SCANS:
        return False
    trial.client.change_baseline(BaselineChange(action="set", scans=scans, by="soak", force=True))
    return True


def _paths_of_campaigns(station):
    return {
        campaign.name: [
            target.path
            for step in plan_of(station, campaign).next_steps(0, ())
            for target in step.targets
        ]
        for campaign in station.campaigns
    }


def misses(result):
    never = ("wrong", "lost", "duplicated", "scans_with_a_gap", "moves_with_source_on")
    missed = [name for name in (*never, "source_on_at_the_end") if result[name]]
    if result["right"] < 0.99 * result["paths"]:
        missed.append("over 1 % of the paths are not right")
    for role in ROLES:
        used = result["processes"][role]
        if used["growth_percent"] >= MOST_GROWTH_PERCENT:
            missed.append(f"{role}: memory")
        # The coordinator's count goes up and down by one from moment to moment.
        for name, slack in (("descriptors", 1), ("threads", 0)):
            if used[name][1] > used[name][0] + slack:
                missed.append(f"{role}: {name}")
    return missed


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--paths", type=int, default=200_000)
    parser.add_argument("--kind", choices=("array", "plate"), default="array")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--swap", type=int, metavar="N", help="give path N the volts of path N - 1")
    arguments, stop = parser.parse_args(), threading.Event()
    signal.signal(signal.SIGINT, lambda *_: stop.set())
    values = getattr(soak_stations, arguments.kind)(arguments.seed)
    with tempfile.TemporaryDirectory(prefix="soak-") as scratch:
        result = run(values, arguments.paths, arguments.seed, arguments.swap, Path(scratch), stop)
    print(json.dumps(result | {"missed": misses(result)}, indent=2))
    sys.exit(bool(misses(result)))
