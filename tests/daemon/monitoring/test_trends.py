from datetime import timedelta

import pytest
from monitored import MIDSUMMER

from toneburst.daemon.monitoring import trends
from toneburst.daemon.records import Indication, Provenance
from toneburst.daemon.store.writer import Store


@pytest.fixture
def growth(tmp_path, opened):
    """What a change is given once seen on each of these days, 0.1 % larger each time."""
    store = opened(Store(tmp_path))
    series = store.new_series("pipe", "replayed")

    def after(days):
        for number, day in enumerate(days):
            origin = Provenance(
                source="replayed",
                station={},
                instruments={},
                model_sha256=None,
                software_version="0",
                recorded_at=None if day is None else (MIDSUMMER + timedelta(day)).isoformat(),
            )
            scan = store.scan(store.begin_scan(series, origin, []))
            seen = Indication(label="change", distance_m=2.4, cross_section_percent=8 + number / 10)
            measures = trends.with_growth(store, scan, seen).measures
        return measures

    with store.transaction():
        yield after


@pytest.mark.parametrize(
    ("days", "rates"),
    [
        ([0, 1e-4, 2e-4], {}),
        ([0, 3, 6], {}),
        ([0, 30], {}),
        ([0, 4, 8], {"growth_percent_per_year": 0.1 * 365.25 / 4}),
        ([None] * 3, {"growth_percent_per_scan": 0.1}),
    ],
)
def test_a_yearly_rate_waits_for_three_sightings_over_a_week(growth, days, rates):
    assert growth(days) == pytest.approx(rates)


def test_a_station_that_scans_often_still_gets_a_rate(growth, monkeypatch):
    monkeypatch.setattr(trends, "_USUAL_SIGHTINGS", 4)
    assert growth(range(9)) == pytest.approx({"growth_percent_per_year": 36.525})
