import random
import resource
import subprocess
import sys
from contextlib import closing
from datetime import UTC, datetime, timedelta
from functools import partial

import numpy as np
import pytest
from services import add_scan, rows

from helpers import ROOT, TONEBURST, run, run_json
from toneburst.daemon.monitoring.baselines import change_baseline
from toneburst.daemon.records import Verdict
from toneburst.daemon.service.storage import expired_scans, remove_waveforms
from toneburst.daemon.store.backup import back_up, verify
from toneburst.daemon.store.database import FILE_NAME, StoreError
from toneburst.daemon.store.writer import Store
from toneburst.models.errors import BadInput

WRITER = """
import sys, pathlib
from services import add_scan
from toneburst.daemon.store.writer import Store
store = Store(pathlib.Path(sys.argv[1]))
while True:
    print(add_scan(store), flush=True)
"""


def test_a_killed_writer_leaves_every_acknowledged_scan_and_a_backup_is_of_one_instant(tmp_path):
    """The fault of HDF5 files, which a kill can leave unreadable."""
    rng, data = random.Random(1), tmp_path / "data"
    for attempt in range(2):
        command = [sys.executable, "-c", WRITER, data]
        with subprocess.Popen(
            command, stdout=subprocess.PIPE, cwd=ROOT / "tests/support"
        ) as writer:
            acknowledged = [int(writer.stdout.readline()) for _ in range(rng.randint(5, 50))]
            copied = back_up(data, tmp_path / f"copy-{attempt}")
            writer.kill()
            acknowledged += map(int, writer.stdout)
        assert copied["scans"] == copied["waveforms"] >= acknowledged[4]
        assert verify(data)["waveforms"] >= acknowledged[-1]
        assert rows(data, "SELECT DISTINCT state FROM scans") == [("complete",)]


def test_a_backup_never_overwrites_and_a_changed_sample_is_found(tmp_path):
    data, copy = tmp_path / "data", tmp_path / "copy"
    with closing(Store(data)) as store:
        add_scan(store)
    assert run_json("backup", "--data", data, "--out", copy)["waveforms"] == 1
    assert [it.name for it in copy.iterdir()] == [FILE_NAME]
    with pytest.raises(BadInput, match="never overwrites"):
        back_up(data, copy)

    file, samples = data / FILE_NAME, np.arange(64, dtype="<f4")
    file.write_bytes(file.read_bytes().replace(samples.tobytes(), samples[::-1].tobytes()))
    assert "samples have changed" in run("verify", "--data", data, status=1).stderr
    with pytest.raises(StoreError, match="damaged"):
        back_up(data, tmp_path / "bad")
    assert not (tmp_path / "bad" / FILE_NAME).exists()
    assert verify(copy)["scans"] == 1


def test_retention_spares_baselines_alarms_corrections_and_the_newest(tmp_path, opened):
    store, now = opened(Store(tmp_path)), datetime.now(UTC)
    with store.transaction():
        for number in range(1, 26):
            add_scan(store, "damaged" if number == 3 else "healthy")
        change_baseline(store, "set", [1], "a test")
        store.add_operator_verdict(4, Verdict(path="A-B", label="damaged"))
    assert expired_scans(store, 30, now + timedelta(days=29), 99) == []
    assert expired_scans(store, 30, now + timedelta(days=31), 99) == [2, 5]
    remove_waveforms(store, 2)
    assert expired_scans(store, 30, now + timedelta(days=31), 99) == [5]
    assert verify(tmp_path) == {"scans": 25, "waveforms": 24}


def test_status_needs_no_service_no_room_on_the_disk_and_no_heavy_library(tmp_path):
    with closing(Store(tmp_path)) as store:
        add_scan(store, "damaged")
        assert run_json("status", "--data", tmp_path)["state"] == "busy"
    command = [sys.executable, "-B", "-X", "importtime", TONEBURST, "status", "--data", tmp_path]
    no_room = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (0, 0))
    done = subprocess.run(command, capture_output=True, text=True, check=True, preexec_fn=no_room)
    assert "stopped" in done.stdout
    assert "damaged" in done.stdout
    imported = {line.split()[-1] for line in done.stderr.splitlines()}
    assert "sqlite3" in imported
    assert not imported & {"torch", "scipy"}
