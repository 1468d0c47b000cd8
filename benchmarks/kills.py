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
from contextlib import ExitStack, closing, suppress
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


class Trial(ExitStack):
    """A service on a bench that outlives it, and what became of each kill."""

    def __init__(self, values, folder):
        super().__init__()
        self.data, self.station = folder / "data", station_of(values)
        self.killed, self._off_after_s = Counter(), []
        simulators = self.enter_context(closing(StationBench(self.station)))
        self.bench = simulators.bench
        instruments = simulators.instruments.model_dump(mode="json")
        self._file = write_station(folder, values | {"instruments": instruments})
        self._log = self.enter_context((folder / "log").open("w"))
        self.client = self.enter_context(Client.of(self.data))
        self._service = None
        self.callback(self.stop)

    def start(self):
        self._service = start_service(self._file, self.data, stderr=self._log, process_group=0)

    def stop(self):
        if self._service:
            self._service.terminate()
            self._service.wait()

    def source_is_on(self):
        with self.bench.lock:
            return bool(self.bench.period_s and self.bench.beam(self.bench.clock.now_s() + 1))

    def kill(self, role, while_on):
        """Returns "on" or "off", as the source was. A killed coordinator needs a `start`."""
        was = until(partial(self._try_to_kill, role, while_on))
        killed_s = time.monotonic()
        self.killed[role] += 1
        until(lambda: not self.source_is_on(), pause_s=0.002)
        if was == "on" and role != "analysis":
            self._off_after_s.append(time.monotonic() - killed_s)
        if role == "coordinator":
            self._service.wait()
        return was

    def finish(self):
        """Lets the scan in hand close, stops the service, and returns that scan's id."""
        last = rows(self.data, "SELECT max(id) FROM scans")[0][0]
        until(lambda: rows(self.data, "SELECT 1 FROM scans WHERE id > ?", last), 600, 0.2)
        self.stop()
        return last

    def audit(self, seen, last, paths):
        """`seen` are rows of COMMITTED from earlier, and `paths` each campaign's, by its name."""

        def count(query):
            return len(rows(self.data, query))

        def has_a_gap(scan, campaign):
            tables = ("waveforms WHERE", "verdicts WHERE stage = 'final' AND")
            stored = (rows(self.data, f"SELECT path FROM {it} scan = ?", scan) for it in tables)
            return any({path for (path,) in it} != set(paths[campaign]) for it in stored)

        verify(self.data)
        committed = rows(self.data, COMMITTED)
        listed = "SELECT id, state, provenance ->> 'campaign' FROM scans WHERE id <= ?"
        scans = rows(self.data, listed, last)
        repeated = "SELECT 1 FROM {} GROUP BY scan, path{} HAVING count(*) > 1"
        return {
            "kills": dict(self.killed),
            "scans": dict(Counter(state for _, state, _ in scans)),
            "resumed": count("SELECT 1 FROM events WHERE type = 'scan_resumed'"),
            "paths": len(committed),
            "lost": len(seen - set(committed)),
            "duplicated": count(repeated.format("waveforms", ""))
            + count(repeated.format("verdicts", ", stage")),
            "scans_with_a_gap": sum(has_a_gap(scan, campaign) for scan, _, campaign in scans),
            "kills_with_source_on": len(self._off_after_s),
            "longest_until_source_off_s": round(max(self._off_after_s, default=0), 3),
            "source_on_at_the_end": self.source_is_on(),
            "moves_with_source_on": self.bench.moves_with_beam_on,
        }

    def _try_to_kill(self, role, while_on):
        with suppress(KeyError, ProcessLookupError):
            pid = self.client.status().equipment.processes[role]
            deadline_s = time.monotonic() + 2 * while_on
            while True:
                # The lock freezes the bench, so the source is still as it was seen.
                with self.bench.lock:
                    if (is_on := self.source_is_on()) or time.monotonic() >= deadline_s:
                        os.kill(pid, signal.SIGKILL)
                        return "on" if is_on else "off"
                time.sleep(2e-4)
        return None


def run(kills, seed, folder):
    rng, seen = random.Random(seed), set()
    with Trial(small_plate(campaigns=[{"name": "always", "every_s": 1}]), folder) as trial:
        trial.start()
        until(trial.client.status)
        for number in range(kills):
            role = ROLES[number % len(ROLES)]
            # Mostly in mid-scan, and otherwise while something is still starting or closing.
            if role == "acquisition" or rng.random() < 0.3:
                until(partial(rows, trial.data, NEWER, len(seen)), pause_s=0.05)
            time.sleep(rng.uniform(0, 0.5))
            was = trial.kill(role, rng.random() < 0.5)
            committed = set(rows(trial.data, COMMITTED))
            assert seen <= committed, f"lost or changed: {seen - committed}"
            seen = committed
            if role == "coordinator":
                trial.start()
            print(f"kill {number + 1}: {role}, source {was}", file=sys.stderr)
        return trial.audit(seen, trial.finish(), {"always": trial.station.paths})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        print(json.dumps(run(arguments.kills, arguments.seed, Path(scratch)), indent=2))
