"""Which events an address is owed, and sending them when no service is running."""

import asyncio
import logging
from collections.abc import Callable

from ..pipeline.coordinator import Coordinator
from ..records import Scan
from ..station.schema import Station
from ..store.reader import StoreReader
from ..store.writer import Store
from .alerts import AlertLink, reason_of

_log = logging.getLogger(__name__)

FORWARDED = ("scan_closed", "alarm_raised", "alarm_acknowledged", "alarm_cleared")


def key_of(name: str) -> str:
    return f"outbox:{name}"


def place_of(store: Store, name: str, wants_history: bool) -> int:
    """The last event that an address has been sent."""
    if (place := store.recall(key_of(name))) is None:
        store.remember(key_of(name), place := 0 if wants_history else _before_standing(store))
    return int(place)


def _before_standing(store: StoreReader) -> int:
    """A new address is spared the past, back to the oldest alarm that still stands."""
    query = (
        "SELECT min(id) - 1 FROM events WHERE type = 'alarm_raised' AND json_extract(data, '$.id')"
        " IN (SELECT id FROM alarms WHERE cleared_at IS NULL)"
    )
    (before,) = store.rows(query)[0]
    return store.last_event_id() if before is None else int(before)


def complaint_about(name: str, error: Exception) -> str:
    return f"nothing reaches {name}: {reason_of(error)}; messages are kept"


def with_alerts(station: Station, coordinator: Coordinator, scan: Callable[[], Scan]) -> Scan:
    """Runs a scan, and then sends what is owed. What fails waits for the next scan or service."""
    links = [AlertLink(station, alert) for alert in station.service.alerts]
    if not links:
        return scan()
    store = coordinator.store
    places = {link: place_of(store, link.name, wants_history=False) for link in links}
    try:
        return scan()
    finally:  # an aborted scan can raise an alarm too
        for link, place in places.items():
            try:
                asyncio.run(_send_from(store, link, place))
            except Exception as error:
                _log.warning("%s", complaint_about(link.name, error))


async def _send_from(store: Store, link: AlertLink, place: int) -> None:
    while events := store.events_of(FORWARDED, place):
        for event in events:
            await link.send(store, event)
            store.remember(key_of(link.name), place := event.id)
