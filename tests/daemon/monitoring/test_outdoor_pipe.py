"""A short run of benchmarks/two_years.py."""

import pytest
from monitored import OutdoorPipe

from toneburst.daemon.store.writer import Store
from toneburst.models.physics.steering import Balance
from toneburst.models.specimens.pipe_truth import Feature


@pytest.fixture
def pipe(tmp_path, opened):
    pipe = OutdoorPipe(opened(Store(tmp_path)), seed=2, hours_apart=37)
    for _ in range(pipe.baseline_scans):
        pipe.next_scan()
    return pipe


def test_the_seasons_raise_no_alarm_and_a_failed_coil_no_damage_alarm(pipe):
    conditions = []
    for pipe.day in range(30, 730, 35):
        conditions.append(pipe.next_scan().findings.condition)
    assert max(pipe.temperatures_c) - min(pipe.temperatures_c) > 30
    assert conditions.count("healthy") >= 0.95 * len(conditions)
    assert pipe.alarms(include_cleared=True) == []

    weak = Balance(gain=0.7)
    for failure in ({"transmit": weak, "receive": weak}, {"dead_coils": (2,)}):
        for _ in range(3):
            assert pipe.next_scan(**failure).findings.condition == "inconclusive"
        assert "sensor:every path" in pipe.alarms("equipment")
    assert pipe.alarms("damage", include_cleared=True) == []


@pytest.mark.parametrize("distance_m", [2.6, 1.5], ids=["plain pipe", "at a weld"])
def test_corrosion_that_starts_in_winter_is_placed_sized_and_found_to_grow(pipe, distance_m):
    for pipe.day in range(170, 350, 20):
        percent = (pipe.day - 160) / 8
        defect = Feature(label="corrosion", distance_m=distance_m, cross_section_percent=percent)
        scan = pipe.next_scan([defect])
    assert "change" in pipe.alarms("damage")
    change = next(it for it in scan.findings.indications if it.label == "change")
    assert change.distance_m == pytest.approx(distance_m, abs=0.05)
    # It has grown evenly from nothing on day 160.
    per_year = change.cross_section_percent * 365 / (percent * 8)
    assert change.measures["growth_percent_per_year"] == pytest.approx(per_year, rel=0.4)
