from contextlib import closing

import pytest

from toneburst.daemon.monitoring import alarms
from toneburst.daemon.pipeline.closing import close_scan
from toneburst.daemon.records import Concern, Conclusion, Findings, Indication, Provenance
from toneburst.daemon.store.reader import StoreReader
from toneburst.daemon.store.writer import Store
from toneburst.models.errors import BadInput


def test_an_alarm_is_raised_once_acknowledged_and_cleared_across_restarts(tmp_path, opened):
    with closing(Store(tmp_path)) as store:
        series = store.series("pipe", "simulated")
        first = alarms.raise_alarm(store, series, "damage", "change", "it changed")
        assert alarms.raise_alarm(store, series, "damage", "change", "again") == first
        alarms.acknowledge_alarm(store, first.id, "duty engineer", "inspection booked")

    store = opened(Store(tmp_path))
    (standing,) = alarms.list_alarms(opened(StoreReader(tmp_path)), series)
    assert (standing.acknowledged_by, standing.note) == ("duty engineer", "inspection booked")
    for _ in range(2):
        alarms.clear_key(store, series, "change", "repaired")
    assert alarms.list_alarms(store) == []
    assert alarms.raise_alarm(store, series, "damage", "change", "anew").id != first.id
    assert [event.type.removeprefix("alarm_") for event in store.events()] == [
        "raised",
        "acknowledged",
        "cleared",
        "raised",
    ]


def test_alarms_keep_to_their_series_and_category(tmp_path, opened):
    store = opened(Store(tmp_path))
    one, other = (store.new_series("pipe", "replayed") for _ in range(2))
    for series in (one, other, None, None):
        alarms.raise_alarm(store, series, "equipment", "offline", "no answer")
    alarms.clear_key(store, one, "offline", "it answers")
    assert [alarm.series for alarm in alarms.list_alarms(store)] == [other, None]
    assert alarms.list_alarms(store, category="damage") == []
    assert len(alarms.list_alarms(store, one, include_cleared=True)) == 1
    with pytest.raises(BadInput, match="there is no alarm 9"):
        alarms.acknowledge_alarm(store, 9, "someone")


def test_a_standing_alarm_is_raised_again_by_a_second_defect_and_by_growth(tmp_path, opened):
    store = opened(Store(tmp_path))
    origin = Provenance(
        source="simulated", station={}, instruments={}, model_sha256=None, software_version="0"
    )
    unacknowledged = []
    for depths_mm in ([1], [1.2], [1.2, 0.5], [1.2], [1.3, 0.5], [2, 0.5]):
        found = [Indication(label="wall_loss", depth_mm=it) for it in depths_mm]
        conclusion = Conclusion(
            findings=Findings(condition="damaged", indications=found),
            concerns=[Concern(category="damage", key="indication", message="thinner")],
        )
        close_scan(store, store.begin_scan(store.series("a", "simulated"), origin, []), conclusion)
        (alarm,) = alarms.list_alarms(store)
        unacknowledged.append(not alarm.acknowledged_at)
        alarms.acknowledge_alarm(store, alarm.id, "me")
    assert unacknowledged == [True, False, True, False, False, True]
    assert [it.scan for it in store.events() if it.type == "alarm_raised"] == [1, 3, 6]
