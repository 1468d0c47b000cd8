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
from .delivery import FORWARDED, complaint_about, key_of, place_of
from .fleet import FleetLink
from .service import Service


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
        names = {key_of(link.name): link for link in self._links}
        with suppress(ToneburstError), store.transaction():
            for link in self._links:
                place_of(store, link.name, link.wants_history)
        for key in service.faults.standing:
            if key.startswith(key_of("")) and key not in names:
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
                    complaint = complaint_about(self._link.name, error)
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
