"""Puts campaigns into the queue when they are due. The time is always passed in.

Each campaign has a mark: the time up to which it has been dealt with. However many of its times
lie between the mark and now, they make one run.
"""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from itertools import count, islice
from zoneinfo import ZoneInfo

from cronsim import CronSim

from ..station.campaign import Campaign
from ..store.writer import Store
from .queue import add_run, was_queued


class Schedule:
    def __init__(self, store: Store, campaigns: Sequence[Campaign]) -> None:
        self._store = store
        self._campaigns = [it for it in campaigns if it.cron or it.every_s]
        self._next: dict[str, tuple[datetime, list[datetime]]] = {}

    def next_runs(self, campaign: str) -> list[datetime]:
        return self._next[campaign][1] if campaign in self._next else []

    def queue_what_is_due(self, now: datetime) -> bool:
        """Whether the next runs have changed."""
        changed = False
        for campaign in self._campaigns:
            seen_at, coming = self._next.get(campaign.name, (now, [now]))
            if not seen_at <= now < coming[0]:
                coming, changed = self._catch_up(campaign, now), True
            self._next[campaign.name] = now, coming
        return changed

    def _catch_up(self, campaign: Campaign, now: datetime) -> list[datetime]:
        store, key = self._store, f"schedule:{campaign.name}"
        timing = [campaign.cron, campaign.time_zone, campaign.every_s]
        remembered, due = store.recall(key), None
        if remembered and remembered["timing"] == timing:
            # After a step back, the queue's own record keeps a time from running twice.
            mark = min(datetime.fromisoformat(remembered["mark"]), now)
            if (first := next(_times_after(campaign, mark))) <= now:
                mark = due = max(first, _last_time(campaign, mark, now))
        else:
            mark, due = now, now if campaign.every_s else None
        with store.transaction():
            if due and not was_queued(store, campaign.name, due):
                add_run(store, campaign.name, due)
            store.remember(key, {"timing": timing, "mark": mark.isoformat()})
        times = _times_after(campaign, mark)
        return list(islice((it for it in times if not was_queued(store, campaign.name, it)), 3))


def _times_after(campaign: Campaign, mark: datetime) -> Iterator[datetime]:
    if campaign.every_s:
        return (mark + number * timedelta(seconds=campaign.every_s) for number in count(1))
    # From within autumn's repeated hour, cron may first offer a time that has been.
    return (time for time in _cron(campaign, mark, reverse=False) if time > mark)


def _last_time(campaign: Campaign, mark: datetime, now: datetime) -> datetime:
    if campaign.every_s:
        return now - (now - mark) % timedelta(seconds=campaign.every_s)
    just_after = now + timedelta(seconds=1)
    return next(time for time in _cron(campaign, just_after, reverse=True) if time <= now)


def _cron(campaign: Campaign, start: datetime, reverse: bool) -> Iterator[datetime]:
    local = start.astimezone(ZoneInfo(str(campaign.time_zone)))
    return (time.astimezone(UTC) for time in CronSim(str(campaign.cron), local, reverse))
