"""Delivers events to the alerts' addresses and to the fleet.

The events table is the outbox, so a message is as durable as what it tells of. Each destination has
its own thread and its own place in the table: one that is down holds up no other.
"""

import asyncio
import threading
from collections.abc import Sequence
from contextlib import closing, suppress
from typing import Protocol

from ...models.errors import ToneburstError
from ..records import Event
from ..station.schema import Station
from ..store.reader import StoreReader
from .alerts import AlertLink
from .fleet import FleetLink
from .service import Service

FORWARDED = ("scan_closed", "alarm_raised", "alarm_acknowledged", "alarm_cleared")


class Link(Protocol):
    name: str
    wants_history: bool
    idle_s: float
    """How soon `open` is called again when there is nothing to send."""

    async def open(self, store: StoreReader, service: Service) -> int | None:
        """Called before each round. Returns the last event received, if the far end knows."""

    async def send(self, store: StoreReader, event: Event) -> None: ...

    async def close(self) -> None: ...


class Outbox:
    def __init__(self, station: Station) -> None:
        self._links = _links_of(station)
        self._couriers: list[_Courier] = []

    def start(self, service: Service) -> None:
        """On the coordinator's thread, before any event that a new address should hear of."""
        self._service, store = service, service.store
        names = {f"outbox:{link.name}": link for link in self._links}
        with suppress(ToneburstError), store.transaction():
            for key, link in names.items():
                if store.recall(key) is None:
                    store.remember(key, 0 if link.wants_history else _before_standing(store))
        for key in service.faults.standing:
            if key.startswith("outbox:") and key not in names:
                service.faults.report(key, None)
        self._couriers = [_Courier(service, key, link) for key, link in names.items()]

    def change(self, station: Station) -> None:
        self._links = _links_of(station)
        self.close()
        self.start(self._service)

    def hear(self, event: Event) -> None:
        if event.type in FORWARDED:
            for courier in self._couriers:
                courier.wake.set()

    def close(self) -> None:
        for courier in self._couriers:
            courier.stopped = True
            courier.wake.set()


def _links_of(station: Station) -> Sequence[Link]:
    settings = station.service
    alerts: list[Link] = [AlertLink(station, alert) for alert in settings.alerts]
    return [*alerts, FleetLink(station, settings.fleet)] if settings.fleet else alerts


def _before_standing(store: StoreReader) -> int:
    """A new address is spared the past, back to the oldest alarm that still stands."""
    query = (
        "SELECT min(id) - 1 FROM events WHERE type = 'alarm_raised' AND json_extract(data, '$.id')"
        " IN (SELECT id FROM alarms WHERE cleared_at IS NULL)"
    )
    (before,) = store.rows(query)[0]
    return store.last_event_id() if before is None else int(before)


class _Courier:
    def __init__(self, service: Service, key: str, link: Link) -> None:
        self._service, self._key, self._link = service, key, link
        self.wake, self.stopped = threading.Event(), False
        self._place: int = service.store.recall(key) or 0
        threading.Thread(target=lambda: asyncio.run(self._run()), daemon=True).start()

    async def _run(self) -> None:
        failures = 0
        with closing(StoreReader(self._service.folder)) as store:
            while not self.stopped:
                self.wake.clear()
                try:
                    await self._deliver(store)
                    failures, wait_s, complaint = 0, self._link.idle_s, None
                except Exception as error:
                    # Libraries put addresses, and so passwords, into their messages.
                    why = error if isinstance(error, ToneburstError) else type(error).__name__
                    complaint = f"nothing reaches {self._link.name}: {why}; messages are kept"
                    wait_s = min(2 ** min(failures, 30), self._service.station.service.retry_s)
                    failures += 1
                    await self._link.close()
                self._report(complaint, alarm=failures > 5 or not complaint)
                await self._wait(wait_s)
        await self._link.close()

    async def _deliver(self, store: StoreReader) -> None:
        if (received := await self._link.open(store, self._service)) is not None:
            self._place = received
        while events := store.events_of(FORWARDED, self._place):
            for event in events:
                if self.stopped:
                    return
                await self._link.send(store, event)
                self._place = event.id
                with suppress(ToneburstError):
                    self._service.call(lambda it: it.remember(self._key, self._place))

    def _report(self, complaint: str | None, alarm: bool) -> None:
        faults = self._service.faults
        if not self.stopped and (complaint or self._key in faults.standing):
            with suppress(ToneburstError):
                self._service.call(lambda _: faults.report(self._key, complaint, alarm))

    async def _wait(self, wait_s: float) -> None:
        """Keeps the event loop turning, since a broker drops a client that answers no pings."""
        for _ in range(int(wait_s)):
            if self.wake.wait(1):
                return
            await asyncio.sleep(0.001)
        self.wake.wait(wait_s % 1)
