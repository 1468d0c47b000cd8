"""Watches the disk, and removes old waveforms if the station asks for that."""

import shutil
from datetime import datetime, timedelta

from ..monitoring.baselines import PROTECTED_SCANS
from ..store.reader import StoreReader
from ..store.writer import Store
from .settings import Storage

# Change is confirmed over consecutive scans, and a clock that jumps ahead makes every scan old.
_NEWEST_KEPT = 20


def free_mb(store: StoreReader) -> float:
    return shutil.disk_usage(store.folder).free / 1e6


def complaint_about_disk(store: StoreReader, settings: Storage) -> tuple[str | None, bool]:
    """What to say, and whether scans must wait."""
    free = free_mb(store)
    if free < settings.stop_below_mb:
        below = f"under {settings.stop_below_mb:g} MB is free in {store.folder}"
        return f"scans are stopped, as {below}; make room, and they carry on", True
    if free < settings.alarm_below_mb:
        below = f"under {settings.alarm_below_mb:g} MB is free in {store.folder}"
        return f"the disk is filling: {below}; make room before scans stop", False
    return None, False


def expired_scans(store: StoreReader, keep_days: float, now: datetime, limit: int) -> list[int]:
    newest = f"SELECT id FROM scans WHERE series = old.series ORDER BY id DESC LIMIT {_NEWEST_KEPT}"
    query = (
        "SELECT id FROM scans AS old WHERE finished_at < ?"
        " AND EXISTS (SELECT 1 FROM waveforms WHERE scan = old.id)"
        f" AND id NOT IN ({PROTECTED_SCANS}) AND id NOT IN ({newest})"
        " AND NOT EXISTS (SELECT 1 FROM verdicts WHERE scan = old.id AND stage = 'operator')"
        " ORDER BY id LIMIT ?"
    )
    before = (now - timedelta(days=keep_days)).isoformat(timespec="milliseconds")
    return [scan_id for (scan_id,) in store.rows(query, before, limit)]


def remove_waveforms(store: Store, scan_id: int) -> None:
    """The file does not shrink; later scans take the room."""
    with store.transaction():
        store.rows("DELETE FROM waveforms WHERE scan = ?", scan_id)
        store.add_event(scan_id, "waveforms_removed")
