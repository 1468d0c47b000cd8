import sqlite3
from contextlib import closing

import numpy as np
import pytest

from toneburst.daemon.records import (
    Conclusion,
    Findings,
    Provenance,
    Quality,
    Step,
    Target,
    Verdict,
    Waveform,
)
from toneburst.daemon.store.database import FILE_NAME
from toneburst.daemon.store.reader import StoreReader
from toneburst.daemon.store.writer import Store
from toneburst.models.errors import BadInput
from toneburst.models.signal.timebase import TimeBase

TIME = TimeBase(sample_rate_hz=1e6, samples=3)
TARGET = Target(path="a'; DROP TABLE scans")
WAVEFORM = Waveform(target=TARGET, time=TIME, quality=Quality(), volts=np.array([1.5, -2, 3]))
ORIGIN = Provenance(
    source="simulated", station={}, instruments={}, model_sha256=None, software_version="0"
)


@pytest.fixture
def heard():
    return []


@pytest.fixture
def store(tmp_path, opened, heard):
    store = opened(Store(tmp_path, heard.append))
    steps = [Step(targets=(TARGET,), time=TIME, shots=1)] * 2
    store.begin_scan(store.series("bench", "simulated"), ORIGIN, steps)
    return store


def test_each_commit_is_flushed_to_the_disk(store):
    # Only a real power cut would show the difference, so SQLite is asked. 2 is FULL.
    settings = [store.rows(f"PRAGMA {it}")[0][0] for it in ("journal_mode", "synchronous")]
    assert settings == ["wal", 2]


def test_long_records_go_to_analysis_a_few_at_a_time(store):
    for step in (0, 1):
        store.add_waveforms(1, step, [WAVEFORM.model_copy(update={"volts": np.zeros(2_100_000)})])
    assert list(store.unjudged_steps(1, 9)) == [0]


def test_steps_move_through_both_queues_in_sight_of_a_reader(store, tmp_path, opened):
    reader = opened(StoreReader(tmp_path))
    store.add_waveforms(1, 1, [WAVEFORM])
    assert list(reader.planned_steps(1, 9)) == [0]
    ((waveform,),) = reader.unjudged_steps(1, 9).values()
    assert (waveform.target, waveform.volts.tolist()) == (TARGET, [1.5, -2, 3])
    store.add_provisional_verdicts(1, [1], [Verdict.of(waveform, "pristine")])
    assert not reader.unjudged_steps(1, 9)


def test_a_failed_transaction_stores_and_announces_nothing(store, heard):
    before = list(heard)
    with pytest.raises(sqlite3.IntegrityError), store.transaction():
        store.add_waveforms(1, 0, [WAVEFORM])
        store.add_waveforms(1, 0, [WAVEFORM])
    assert store.waveforms(1) == []
    assert heard == before == store.events()


def test_a_path_reports_its_worst_final_verdict(store):
    labels = {"p": ["pristine", "damaged", "unknown"], "q": ["pristine", "unknown"]}
    verdicts = tuple(Verdict(path=path, label=it) for path in labels for it in labels[path])
    store.close_scan(1, Conclusion(findings=Findings(condition="damaged"), verdicts=verdicts), True)
    assert [it.label for it in store.worst_verdicts(1)] == ["damaged", "unknown"]


def test_waveforms_cannot_be_changed_and_a_newer_format_is_refused(store, tmp_path):
    store.add_waveforms(1, 0, [WAVEFORM])
    with closing(sqlite3.connect(tmp_path / FILE_NAME, isolation_level=None)) as outsider:
        with pytest.raises(sqlite3.IntegrityError, match="never changes"):
            outsider.execute("UPDATE waveforms SET volts = x''")
        outsider.execute("PRAGMA user_version = 99")
    with pytest.raises(BadInput, match="upgrade toneburst"):
        StoreReader(tmp_path)
