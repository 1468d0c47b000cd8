from datetime import UTC, datetime, timedelta
from itertools import pairwise

import pytest
from pydantic import ValidationError

from toneburst.daemon.service.queue import change_run, get_run, open_runs
from toneburst.daemon.service.schedule import Schedule
from toneburst.daemon.station.campaign import Campaign
from toneburst.daemon.store.writer import Store

NIGHTLY = Campaign(name="nightly", cron="30 2 * * *", time_zone="Europe/Oslo")
HOURLY = Campaign(name="hourly", cron="0 * * * *", time_zone="Europe/Oslo")
INTERVAL = Campaign(name="interval", every_s=3600)
SPRING, AUTUMN = datetime(2026, 3, 28, tzinfo=UTC), datetime(2026, 10, 24, tzinfo=UTC)


@pytest.fixture
def store(tmp_path, opened):
    store = opened(Store(tmp_path))
    store.rows("PRAGMA synchronous = OFF")
    return store


def clock(start, hours):
    return [start + timedelta(minutes=5 * tick) for tick in range(int(12 * hours))]


def ran_at(store, campaign, readings, restarting=False):
    """The clock's readings at which the campaign ran."""
    schedule, times = Schedule(store, [campaign]), []
    for now in readings:
        schedule = Schedule(store, [campaign]) if restarting else schedule
        schedule.queue_what_is_due(now)
        for run in open_runs(store):
            change_run(store, run.id, "done")
            times.append(now)
    return times


def short(times):
    return [f"{it:%d %R}" for it in times]


@pytest.mark.parametrize("restarting", [False, True])
@pytest.mark.parametrize(
    ("start", "in_utc"),
    [
        (SPRING, ["28 01:30", "29 01:00", "30 00:30"]),
        (AUTUMN, ["24 00:30", "25 00:30", "26 01:30"]),
    ],
)
def test_a_time_that_daylight_saving_skips_or_repeats_runs_once(store, start, in_utc, restarting):
    assert short(ran_at(store, NIGHTLY, clock(start, 72), restarting)) == in_utc


@pytest.mark.parametrize("campaign", [HOURLY, INTERVAL])
@pytest.mark.parametrize("start", [SPRING, AUTUMN])
def test_hourly_runs_stay_an_hour_apart_through_both_changes(store, start, campaign):
    times = ran_at(store, campaign, clock(start, 48))
    assert len(times) >= 47
    assert {later - earlier for earlier, later in pairwise(times)} == {timedelta(hours=1)}


@pytest.mark.parametrize("restarting", [False, True])
@pytest.mark.parametrize("back_h", [0.75, 5, 30])
def test_a_clock_that_steps_back_repeats_nothing(store, back_h, restarting):
    again = AUTUMN + timedelta(hours=49.75 - back_h)
    readings = clock(AUTUMN, 49.75) + clock(again, back_h + 24)
    times = ran_at(store, NIGHTLY, readings, restarting)
    assert short(times) == ["24 00:30", "25 00:30", "26 01:30", "27 01:30"]


@pytest.mark.parametrize("campaign", [HOURLY, INTERVAL])
def test_a_clock_that_was_years_ahead_does_not_silence_a_campaign(store, campaign):
    ran_at(store, campaign, clock(SPRING.replace(year=2090), 2))
    assert short(ran_at(store, campaign, clock(SPRING, 2.1))) == ["28 01:00", "28 02:00"]


@pytest.mark.parametrize("campaign", [HOURLY, INTERVAL])
def test_missed_runs_make_one_and_the_rhythm_is_kept(store, campaign):
    ran_at(store, campaign, [SPRING])
    back = SPRING + timedelta(days=400, minutes=20)
    assert short(ran_at(store, campaign, clock(back, 1))) == ["02 00:20", "02 01:00"]


def test_a_campaign_waits_in_the_queue_at_most_once(store):
    schedule = Schedule(store, [INTERVAL])
    schedule.queue_what_is_due(SPRING)
    change_run(store, 1, "started")
    for now in clock(SPRING, 3.5):
        schedule.queue_what_is_due(now)
    states = [get_run(store, number).state for number in (1, 2, 3, 4)]
    assert states == ["started", "queued", "skipped", "skipped"]
    assert short(schedule.next_runs("interval")) == ["28 04:00", "28 05:00", "28 06:00"]


@pytest.mark.parametrize(
    ("timing", "complaint"),
    [
        ({"cron": "30 2 * * *"}, "go together"),
        ({"cron": "61 2 * * *", "time_zone": "UTC"}, "bad minute"),
        ({"cron": "0 0 30 2 *", "time_zone": "UTC"}, "bad day"),
        ({"cron": "@daily", "time_zone": "UTC"}, "give minute"),
        ({"cron": "30 2 * * *", "time_zone": "Europe"}, "unknown"),
        ({"cron": "30 2 * * *", "time_zone": "UTC", "every_s": 5}, "not both"),
    ],
)
def test_a_bad_timing_is_refused(timing, complaint):
    with pytest.raises(ValidationError, match=complaint):
        Campaign(name="a", **timing)
