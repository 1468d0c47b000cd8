"""What a service does once a second, during scans as well: the schedule and the disk."""

from collections.abc import Callable
from datetime import datetime, timedelta

from ..pipeline.campaigns import plan_of
from ..station.campaign import Campaign
from ..station.schema import Station
from ..store.writer import Store
from .faults import Faults
from .queue import open_runs, usual_duration_s
from .schedule import Schedule
from .status import CampaignStatus
from .storage import complaint_about_disk, expired_scans, remove_waveforms


class Upkeep:
    """For one version of the station file."""

    def __init__(
        self, store: Store, station: Station, faults: Faults, clock: Callable[[], datetime]
    ) -> None:
        self._store, self._station, self._faults, self._clock = store, station, faults, clock
        self._schedule = Schedule(store, station.campaigns)
        self._shots = {
            it.name: [(step.shots, step.quiet_s) for step in plan_of(station, it).next_steps(0, ())]
            for it in station.campaigns
        }
        self._durations_s: dict[str, float | None] = {}
        self._swept_at: datetime | None = None
        self.disk_is_full = False

    def tend(self, measuring_run: int | None) -> None:
        now, settings = self._clock(), self._station.service
        complaint, self.disk_is_full = complaint_about_disk(self._store, settings.storage)
        self._faults.report("disk", None if self.disk_is_full else complaint)
        self._faults.report("disk_full", complaint if self.disk_is_full else None)
        self._schedule.queue_what_is_due(now)
        limit = now - timedelta(seconds=settings.overdue_after_s)
        late = [run for run in open_runs(self._store) if run.due_at and run.due_at < limit]
        self._faults.report(
            "overdue",
            f"campaign {late[0].campaign} is overdue: it was due at {late[0].due_at:%F %R} UTC"
            if late and late[0].id != measuring_run
            else None,
        )

    def remove_an_old_scans_waveforms(self) -> bool:
        """Whether there may be more. After the last, it looks again in an hour."""
        now, days = self._clock(), self._station.service.storage.keep_waveforms_days
        if not days or (self._swept_at and abs(now - self._swept_at) < timedelta(hours=1)):
            return False
        for scan_id in expired_scans(self._store, days, now, limit=1):
            remove_waveforms(self._store, scan_id)
            return True
        self._swept_at = now
        return False

    def estimate_durations(self, shot_period_s: float | None) -> None:
        self._durations_s = {
            name: usual_duration_s(self._store, name)
            or (shot_period_s and sum(n * max(shot_period_s, quiet_s) for n, quiet_s in shots))
            for name, shots in self._shots.items()
        }

    def campaigns(self) -> tuple[CampaignStatus, ...]:
        """Safe from any thread."""
        return tuple(
            CampaignStatus(
                name=it.name,
                schedule=_in_words(it),
                next_runs=tuple(self._schedule.next_runs(it.name)),
                expected_duration_s=self._durations_s.get(it.name),
            )
            for it in self._station.campaigns
        )


def _in_words(campaign: Campaign) -> str:
    if campaign.every_s:
        return f"every {campaign.every_s:g} s"
    return f"{campaign.cron} {campaign.time_zone}" if campaign.cron else "when asked"
