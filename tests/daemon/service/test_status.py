import pytest
from services import add_scan

from toneburst.daemon.service.status import Activity, read_status
from toneburst.daemon.store.writer import Store

WHOLE, PART = ("tank", "measured"), ("tank/weld", "measured")


@pytest.mark.parametrize(
    ("scans", "speaks"),
    [
        ([("inconclusive", *WHOLE), ("healthy", *PART)], 1),
        ([("healthy", *PART)], None),
        ([("healthy", *WHOLE), ("damaged", *PART)], 2),
        ([("damaged", *WHOLE), ("inconclusive", *PART)], 1),
        ([("inconclusive", *PART), ("healthy", *WHOLE)], 2),
        ([("damaged", *WHOLE), ("healthy", "tank", "simulated")], 1),
        ([("inconclusive", *WHOLE), ("healthy", "tank", "replayed")], 1),
    ],
)
def test_no_part_or_rehearsal_makes_the_structure_healthy(tmp_path, opened, scans, speaks):
    store = opened(Store(tmp_path))
    for scan in scans:
        add_scan(store, *scan)
    for activity in ({"state": "stopped"}, {"state": "idle", "station": "tank"}):
        status = read_status(store, Activity(**activity))
        assert (status.structure and status.structure.id) == speaks
        assert (status.source, status.last_scan.id) == ("measured", len(scans))


def test_another_stations_scan_says_nothing_of_this_one(tmp_path, opened):
    store = opened(Store(tmp_path))
    add_scan(store, "healthy", "silo", "measured")
    assert read_status(store, Activity(state="idle", station="tank")).structure is None
