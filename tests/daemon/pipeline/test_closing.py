import pytest
from services import open_scan

from toneburst.daemon.pipeline.closing import close_scan
from toneburst.daemon.records import Conclusion, Findings
from toneburst.daemon.store.writer import Store


@pytest.mark.parametrize(
    ("stopped_because", "found", "stored"),
    [
        (None, "healthy", "healthy"),
        ("cancelled", "healthy", "inconclusive"),
        ("cancelled", "damaged", "damaged"),
    ],
)
def test_part_of_a_scan_can_show_damage_but_not_health(
    tmp_path, opened, stopped_because, found, stored
):
    store = opened(Store(tmp_path))
    scan_id = open_scan(store)
    store.begin_closing(scan_id, stopped_because)
    close_scan(store, scan_id, Conclusion(findings=Findings(condition=found)))
    assert store.scan(scan_id).findings.condition == stored
