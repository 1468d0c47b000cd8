"""SIGKILLs a service's processes in turn, at random moments, and audits its store and its source.

The simulated instruments run in this process, so they outlive every kill and show the truth.

    python benchmarks/kills.py --kills 200
"""

import argparse
import json
import os
import random
import signal
import sys
import tempfile
import time
from collections import Counter
from contextlib import closing, suppress
from functools import partial
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests" / "support"))

from services import rows, start_service, until

from helpers import small_plate, station_of, write_station
from toneburst.daemon.client import Client
from toneburst.daemon.simulation.benches import StationBench
from toneburst.daemon.store.backup import verify

ROLES = ("acquisition", "analysis", "coordinator")
COMMITTED = "SELECT scan, step, crc32 FROM waveforms"
NEWER = "SELECT 1 FROM waveforms WHERE id > ?"


class SourceWatch:
    """Says when the source is on. It can also freeze the bench at such a moment."""

    def __init__(self, bench):
        self._bench = bench

    def is_on(self):
        with self._bench.lock:
            return self._bench.beam(self._bench.clock.now_s() + 1) > 0

    def kill(self, pid, while_on):
        """Whether the source was on at the kill."""
        deadline_s = time.monotonic() + 2 * while_on
        while True:
            with self._bench.lock:
                if (was_on := self.is_on()) or time.monotonic() >= deadline_s:
                    os.kill(pid, signal.SIGKILL)
                    return was_on
            time.sleep(2e-4)


def run(kills, seed, folder, positions=5):
    rng, data = random.Random(seed), folder / "data"
    values = small_plate(positions, campaigns=[{"name": "always", "every_s": 1}])
    seen, killed, off_after_s = set(), Counter(), []
    with closing(StationBench(station_of(values))) as bench, Client.of(data) as client:
        values["instruments"] = bench.instruments.model_dump(mode="json")
        file, source = write_station(folder, values), SourceWatch(bench.bench)
        log = (folder / "log").open("w")
        service = start_service(file, data, stderr=log)
        try:
            until(client.status)
            for number in range(kills):
                role = ROLES[number % len(ROLES)]
                # Mostly in mid-scan, and otherwise while something is still starting or closing.
                if role == "acquisition" or rng.random() < 0.3:
                    until(partial(rows, data, NEWER, len(seen)), pause_s=0.05)
                time.sleep(rng.uniform(0, 0.5))
                was_on = until(lambda role=role: _kill(client, source, role, rng.random() < 0.5))
                killed_s = time.monotonic()
                killed[role] += 1
                until(lambda: not source.is_on(), pause_s=0.002)
                if was_on == "on" and role != "analysis":
                    off_after_s.append(time.monotonic() - killed_s)
                committed = set(rows(data, COMMITTED))
                assert seen <= committed, f"lost or changed: {seen - committed}"
                seen = committed
                if role == "coordinator":
                    service.wait()
                    service = start_service(file, data, stderr=log)
                print(f"kill {number + 1}: {role}, source {was_on}", file=sys.stderr)
            last = rows(data, "SELECT max(id) FROM scans")[0][0]
            until(lambda: rows(data, "SELECT 1 FROM scans WHERE id > ?", last), pause_s=0.2)
        finally:
            service.terminate()
            service.wait()
            log.close()
        return {
            "kills": dict(killed),
            **_audit(data, seen, last, 2 * positions**2),
            "kills_with_source_on": len(off_after_s),
            "longest_until_source_off_s": round(max(off_after_s, default=0), 3),
            "source_on_at_the_end": source.is_on(),
            "moves_with_source_on": bench.bench.moves_with_beam_on,
        }


def _kill(client, source, role, while_on):
    with suppress(KeyError, ProcessLookupError):
        return "on" if source.kill(client.status().equipment.processes[role], while_on) else "off"
    return None


def _audit(data, seen, last, paths):
    def count(query, *values):
        return len(rows(data, query, *values))

    verify(data)
    short = "SELECT 1 FROM scans WHERE id <= ? AND ? != (SELECT count(*) FROM {} scan = scans.id)"
    repeated = "SELECT 1 FROM {} GROUP BY scan, path{} HAVING count(*) > 1"
    return {
        "scans": dict(
            rows(data, "SELECT state, count(*) FROM scans WHERE id <= ? GROUP BY 1", last)
        ),
        "resumed": count("SELECT 1 FROM events WHERE type = 'scan_resumed'"),
        "paths": count(COMMITTED),
        "lost": len(seen - set(rows(data, COMMITTED))),
        "duplicated": count(repeated.format("waveforms", ""))
        + count(repeated.format("verdicts", ", stage")),
        "scans_with_a_gap": count(short.format("waveforms WHERE"), last, paths)
        + count(short.format("verdicts WHERE stage = 'final' AND"), last, paths),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        print(json.dumps(run(arguments.kills, arguments.seed, Path(scratch)), indent=2))
