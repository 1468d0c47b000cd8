"""Alarms: raised once, acknowledged by a person, and cleared. Each change is an event."""

from typing import Literal

from ...models.errors import BadInput
from ...models.schema import Schema
from ..store.reader import LARGEST_ID, StoreReader
from ..store.writer import Store, now
from .clearing import how_it_clears

Category = Literal["damage", "equipment"]


class Alarm(Schema):
    id: int
    series: int | None
    """None for an alarm about the whole data folder."""
    category: Category
    key: str
    """What it is about. A series has at most one standing alarm for each key."""
    message: str
    scan: int | None
    """The scan that raised it, if one did."""
    raised_at: str
    acknowledged_at: str | None
    acknowledged_by: str | None
    note: str | None
    cleared_at: str | None
    cleared_by: str | None
    """None if it cleared by itself."""
    cleared_because: str | None
    clears: str | None
    """While it stands: what will clear it without a person."""


def list_alarms(
    store: StoreReader,
    series: int | None = None,
    category: Category | None = None,
    include_cleared: bool = False,
) -> list[Alarm]:
    """Oldest first. Without `series`, those of the whole folder."""
    standing = "" if include_cleared else "cleared_at IS NULL AND "
    chosen = "(?1 IS NULL OR series = ?1) AND (?2 IS NULL OR category = ?2)"
    return _alarms(store, standing + chosen, series, category)


def get_alarm(store: StoreReader, alarm_id: int) -> Alarm:
    if not (0 < alarm_id <= LARGEST_ID and (found := _alarms(store, "id = ?", alarm_id))):
        raise BadInput(
            f"{store.folder}: there is no alarm {alarm_id}; `toneburst alarms list` shows them"
        )
    return found[0]


def raise_alarm(
    store: Store,
    series: int | None,
    category: Category,
    key: str,
    message: str,
    scan: int | None = None,
) -> Alarm:
    """Changes nothing if that key's alarm already stands."""
    with store.transaction():
        if standing := _standing(store, series, key):
            return standing
        about = {"series": series, "category": category, "key": key, "message": message}
        alarm_id = store.insert("alarms", **about, scan=scan, raised_at=now())
        return _announce(store, alarm_id, "alarm_raised", scan)


def renew_alarm(store: Store, alarm_id: int, message: str, scan: int) -> Alarm:
    """Raises a standing alarm again, so that it has to be acknowledged again."""
    with store.transaction():
        change = (
            "UPDATE alarms SET message = ?, scan = ?, acknowledged_at = NULL,"
            " acknowledged_by = NULL, note = NULL WHERE id = ?"
        )
        store.rows(change, message, scan, alarm_id)
        return _announce(store, alarm_id, "alarm_raised", scan)


def acknowledge_alarm(store: Store, alarm_id: int, by: str, note: str = "") -> Alarm:
    """Records that someone knows of it; it still stands. The events keep earlier notes."""
    with store.transaction():
        get_alarm(store, alarm_id)
        change = "UPDATE alarms SET acknowledged_at = ?, acknowledged_by = ?, note = ? WHERE id = ?"
        store.rows(change, now(), by, note, alarm_id)
        return _announce(store, alarm_id, "alarm_acknowledged", None)


def clear_alarm(
    store: Store, alarm_id: int, because: str, by: str | None = None, scan: int | None = None
) -> Alarm:
    """If its cause remains, the next scan raises a new one."""
    with store.transaction():
        if (alarm := get_alarm(store, alarm_id)).cleared_at:
            return alarm
        change = (
            "UPDATE alarms SET cleared_at = ?, cleared_by = ?, cleared_because = ? WHERE id = ?"
        )
        store.rows(change, now(), by, because, alarm_id)
        return _announce(store, alarm_id, "alarm_cleared", scan)


def clear_key(
    store: Store, series: int | None, key: str, because: str, scan: int | None = None
) -> None:
    """For when a cause has gone. Changes nothing if no such alarm stands."""
    if standing := _standing(store, series, key):
        clear_alarm(store, standing.id, because, scan=scan)


def _announce(store: Store, alarm_id: int, event_type: str, scan: int | None) -> Alarm:
    alarm = get_alarm(store, alarm_id)
    store.add_event(scan, event_type, **alarm.model_dump(exclude_none=True))
    return alarm


def _standing(store: StoreReader, series: int | None, key: str) -> Alarm | None:
    return next(
        iter(_alarms(store, "cleared_at IS NULL AND key = ? AND series IS ?", key, series)), None
    )


def _alarms(store: StoreReader, condition: str, *values: object) -> list[Alarm]:
    rows = store.rows(f"SELECT * FROM alarms WHERE {condition} ORDER BY id", *values)
    return [
        Alarm(
            **it, clears=None if it["cleared_at"] else how_it_clears(store, it["series"], it["key"])
        )
        for it in rows
    ]
