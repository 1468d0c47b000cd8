"""A short run of benchmarks/two_years.py."""

import copy
import re
from contextlib import closing

import numpy as np
import pipe_scans
import pytest
from monitored import OutdoorPipe, Series

from toneburst.daemon import kinds
from toneburst.daemon.monitoring.alarms import list_alarms
from toneburst.daemon.monitoring.baselines import current_baseline
from toneburst.daemon.store.writer import Store
from toneburst.models.physics.steering import Balance
from toneburst.models.specimens.pipe_truth import Feature


@pytest.fixture(scope="module")
def commissioned(tmp_path_factory):
    with closing(Store(tmp_path_factory.mktemp("pipe"))) as store:
        pipe = OutdoorPipe(store, seed=2, hours_apart=37, excitation__other_frequencies_hz=[96e3])
        for _ in range(pipe.baseline_scans):
            pipe.next_scan()
        yield pipe


@pytest.fixture
def pipe(commissioned):
    """What a test stores is rolled back, so that all can share what the monitor has learnt."""
    pipe = copy.copy(commissioned)
    pipe._rng, pipe.temperatures_c = copy.deepcopy((pipe._rng, pipe.temperatures_c))
    with pipe.forgetting():
        yield pipe


def test_the_seasons_raise_no_alarm_and_a_failed_coil_no_damage_alarm(pipe):
    conditions = []
    for pipe.day in range(30, 400, 35):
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
    places_m = []
    for pipe.day in range(170, 350, 20):
        percent = (pipe.day - 160) / 8
        defect = Feature(label="corrosion", distance_m=distance_m, cross_section_percent=percent)
        scan = pipe.next_scan([defect])
        places_m += [it.distance_m for it in scan.findings.indications if it.label == "change"]
    assert "change" in pipe.alarms("damage")
    change = next(it for it in scan.findings.indications if it.label == "change")
    assert max(places_m) < 3, "the pipe's end has not changed"
    assert change.distance_m == pytest.approx(distance_m, abs=0.05)
    # It has grown evenly from nothing on day 160.
    per_year = change.cross_section_percent * 365 / (percent * 8)
    assert change.measures["growth_percent_per_year"] == pytest.approx(per_year, rel=0.4)


def test_each_alarm_of_one_defect_says_its_own_part_and_the_repair_raises_none(pipe):
    for _ in range(3):
        pipe.next_scan([Feature(label="corrosion", distance_m=2.4, cross_section_percent=8)])
    sized, change = list_alarms(pipe.store)
    assert re.fullmatch(r"corrosion of \S+ % at \S+ m", sized.message)
    assert re.fullmatch(r"change of \S+ % at \S+ m; [^;]+ in 3 scans in a row", change.message)
    assert sized.clears == "it clears after one healthy scan"
    pipe.next_scan()
    assert pipe.alarms() == ["change"]


def test_in_winter_the_coverage_stops_short_of_a_groove_beside_the_end(pipe):
    pipe.day, groove = 190, Feature(label="groove", distance_m=3.78, cross_section_percent=8)
    measures = pipe.next_scan([groove]).findings.measures
    assert measures["detectable_percent"] < 8
    assert 3.6 < measures["range_forward_m"] < 3.77


def test_a_baseline_narrows_the_blind_stretch_at_a_weld(pipe):
    first, now = pipe.store.scan(1).findings.measures, pipe.next_scan().findings.measures
    assert len(pipe_scans.covered_m(now)) < len(pipe_scans.covered_m(first))
    assert np.diff(pipe_scans.covered_m(now)).sum() > np.diff(pipe_scans.covered_m(first)).sum()


def test_a_quick_scan_of_few_shots_is_no_change(pipe):
    assert [pipe.next_scan(shots=4).findings.condition for _ in range(3)] == ["healthy"] * 3


def test_a_break_is_damage_and_no_failed_sensor(pipe):
    for _ in range(3):
        assert pipe.next_scan([Feature(label="pipe_end", distance_m=0.9)]).alarm
    assert pipe.alarms("equipment") == []


def test_damping_alone_is_not_passed_as_weather(pipe):
    pipe.day = 190
    findings = pipe.next_scan(attenuation_db_per_m=1).findings
    assert findings.condition == "inconclusive"
    assert "attenuation has risen" in findings.reasons[-1]


def test_damage_that_arrives_among_the_first_scans_stays_out_of_the_baseline(tmp_path, opened):
    unnamed = {"excitation__frequency_hz": 90e3, "monitoring__baseline_scans": 3}
    series = Series(opened(Store(tmp_path)), pipe_scans.pipe(**unnamed))
    steps, scans = kinds.plan_for(series.station).next_steps(0, ()), []
    for seed, defects in enumerate([[], [], *[[pipe_scans.defect("groove", 2.5, 8)]] * 2]):
        station = pipe_scans.pipe(*defects, **unnamed)
        scans.append(series.scan([(it, pipe_scans.shoot(station, [it], seed)) for it in steps]))
    assert [it.alarm for it in scans] == [False, False, True, True]
    assert current_baseline(series.store, series.id).scans == (1, 2)
