"""Tells people of alarms: JSON to a webhook, or text through Apprise to mail and chat."""

import logging
from typing import Any

import httpx

from ...models.errors import BadInput, ToneburstError
from ..records import Event
from ..station.schema import Station
from ..store.reader import StoreReader
from ..store.writer import now
from .settings import Alert
from .station_file import address_of
from .status import ScanBrief

_TIMEOUT_S = 20


def message_of(store: StoreReader, station: str, event: Event) -> dict[str, Any]:
    """`id` is the same each time that an event is sent, and differs for any other."""
    source: str | None
    if event.type == "scan_closed":
        scan = ScanBrief.of(store.scan(event.scan or 0))
        source, details = scan.source, {"scan": scan.model_dump(mode="json")}
        of_campaign = f" of campaign {scan.campaign}" if scan.campaign else ""
        news = "; ".join([f"scan {scan.id}{of_campaign} is {scan.condition}", *scan.reasons])
    else:
        alarm, change = event.data, event.type.removeprefix("alarm_")
        series = store.rows("SELECT source FROM series WHERE id = ?", alarm.get("series"))
        source, details = series[0][0] if series else None, {"alarm": alarm}
        news = f"{alarm['category']} alarm {alarm['id']} {change}: {alarm['message']}"
    return {
        "id": f"{store.recall('folder_id')}-{event.id}-{event.time}",
        "event": event.id,
        "type": event.type,
        "time": event.time,
        "station": station,
        "source": source,
        "text": f"{station} ({source}): {news}" if source else f"{station}: {news}",
        **details,
    }


def trial_message(station: str) -> dict[str, Any]:
    text, time = f"{station}: this is a test of the address; no alarm was raised", now()
    return {"id": f"test-{time}", "type": "test", "time": time, "station": station, "text": text}


def reason_of(error: Exception) -> str:
    """Libraries put addresses, and so passwords, into their messages."""
    return str(error) if isinstance(error, ToneburstError) else type(error).__name__


class AlertLink:
    wants_history = False
    idle_s = 3600.0

    def __init__(self, station: Station, alert: Alert) -> None:
        self.name = f"alert {alert.name}"
        self._station, self._about = station.name, alert.about
        self._url = address_of(station, alert)
        place = f"{station.file}, {self.name}"
        # Both log the addresses that they use.
        for library in ("httpx", "apprise"):
            logging.getLogger(library).disabled = True
        self._apprise = None
        if not self._url.lower().startswith(("http://", "https://")):
            try:
                import apprise
            except ImportError:
                raise BadInput(f"{place}: this needs `pip install 'toneburst[alerts]'`") from None
            self._apprise = apprise.Apprise()
            if not self._apprise.add(self._url):
                raise BadInput(f"{place}: its address is neither http(s) nor one of Apprise's")

    async def open(self, store: StoreReader, service: object) -> None:
        """Each message makes its own connection."""

    async def send(self, store: StoreReader, event: Event) -> None:
        if event.data.get("category", "results") in self._about:
            self.post(message_of(store, self._station, event))

    def post(self, message: dict[str, Any]) -> None:
        if self._apprise is None:
            reply = httpx.post(self._url, json=message, timeout=_TIMEOUT_S)
            if not reply.is_success:
                raise ToneburstError(f"it answered with HTTP status {reply.status_code}")
            return
        title = " ".join(message["text"].split())[:120]
        urgency = "failure" if message["type"] == "alarm_raised" else "info"
        body = f"{message['text']}\n{message['time']}"
        if not self._apprise.notify(body, title, urgency, body_format="text"):
            raise ToneburstError("it cannot be reached, or refuses")

    async def close(self) -> None:
        """It holds nothing."""
