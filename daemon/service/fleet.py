"""Many stations on one NATS JetStream server.

Each data folder has a subject for its results and alarms, and one that keeps only its last state.
"""

import asyncio
import json
import logging
import re
import time
from contextlib import suppress
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

from ...models.errors import BadInput, ToneburstError
from ..records import Event
from ..station.schema import Station
from ..store.reader import StoreReader
from .alerts import message_of
from .settings import Fleet
from .station_file import address_of
from .status import read_status

if TYPE_CHECKING:
    from nats.aio.client import Client

    from .service import Service

RESULTS, STATES = "TONEBURST_RESULTS", "TONEBURST_STATES"

_TIMEOUT_S = 10
_MISSED_HEARTBEATS = 3
_REPORTED = {"station", "kind", "source", "state", "detail", "alarm", "alarms", "structure"}


class FleetLink:
    name = "the fleet's broker"
    wants_history = True

    def __init__(self, station: Station, settings: Fleet) -> None:
        _require_nats()
        self._station, self._url = station.name, address_of(station, settings)
        self.idle_s = settings.heartbeat_s
        self._client: Client | None = None
        self._beat_at_s = 0.0

    async def open(self, store: StoreReader, service: "Service") -> int | None:
        self._service, received = service, None
        self._subject = store.recall("folder_id")
        if self._client is None:
            self._client = await _connect(self._url)
            self._stream = self._client.jetstream(timeout=_TIMEOUT_S)
            await self._make_streams()
            received = await self._last_received(store)
        await self._beat(store)
        return received

    async def send(self, store: StoreReader, event: Event) -> None:
        message = message_of(store, self._station, event)
        await self._stream.publish(
            f"toneburst.results.{self._subject}",
            json.dumps(message).encode(),
            headers={"Nats-Msg-Id": message["id"]},
        )
        if time.monotonic() > self._beat_at_s + self.idle_s:
            await self._beat(store)

    async def close(self) -> None:
        client, self._client = self._client, None
        if client:
            with suppress(Exception):
                await asyncio.wait_for(client.close(), _TIMEOUT_S)

    async def _beat(self, store: StoreReader) -> None:
        self._beat_at_s = time.monotonic()
        status = read_status(store, self._service.activity())
        state = status.model_dump(mode="json", include=_REPORTED) | {"heartbeat_s": self.idle_s}
        await self._stream.publish(f"toneburst.states.{self._subject}", json.dumps(state).encode())

    async def _make_streams(self) -> None:
        """Streams that exist are left as their administrator set them."""
        from nats.js.errors import NotFoundError

        streams: dict[str, dict[str, Any]] = {
            RESULTS: {"subjects": ["toneburst.results.*"], "duplicate_window": 3600},
            STATES: {"subjects": ["toneburst.states.*"], "max_msgs_per_subject": 1},
        }
        for name, settings in streams.items():
            try:
                await self._stream.stream_info(name)
            except NotFoundError:
                await self._stream.add_stream(name=name, **settings)

    async def _last_received(self, store: StoreReader) -> int | None:
        """Asking mends a lost acknowledgement, and a broker that lost its last writes."""
        from nats.js.errors import NotFoundError

        try:
            last = await self._stream.get_last_msg(RESULTS, f"toneburst.results.{self._subject}")
        except NotFoundError:
            info = await self._stream.stream_info(RESULTS)
            return 0 if info.state.first_seq <= 1 else None  # otherwise ours may have expired
        message = json.loads(last.data or b"")
        # A folder restored from a backup uses the same numbers for other events.
        ours = store.events(message["event"] - 1, 1)
        return ours[0].id if ours and ours[0].time == message["time"] else None


def list_stations(url: str) -> list[dict[str, Any]]:
    """Every station that has ever reported, by name."""
    _require_nats()
    try:
        return sorted(asyncio.run(_stations(url)), key=lambda it: (it["station"], it["id"]))
    except Exception as error:
        shown = re.sub(r"(^|//).*@", r"\1", url)
        raise ToneburstError(
            f"{shown}: no JetStream server answers ({type(error).__name__}); check the address"
        ) from None


async def _stations(url: str) -> list[dict[str, Any]]:
    from nats.js.api import DeliverPolicy
    from nats.js.errors import NotFoundError

    client = await _connect(url)
    stations: dict[str, dict[str, Any]] = {}
    try:
        stream = client.jetstream(timeout=_TIMEOUT_S)
        with suppress(NotFoundError):
            count = (await stream.stream_info(STATES)).state.messages
            reports = await stream.subscribe(
                "toneburst.states.*",
                stream=STATES,
                ordered_consumer=True,
                deliver_policy=DeliverPolicy.LAST_PER_SUBJECT,
            )
            while len(stations) < count:
                report = await reports.next_msg(_TIMEOUT_S)
                folder_id = report.subject.rpartition(".")[2]
                heard_at = report.metadata.timestamp.astimezone(UTC)
                stations[folder_id] = _listed(folder_id, json.loads(report.data), heard_at)
    finally:
        await client.close()
    return list(stations.values())


def _listed(folder_id: str, state: dict[str, Any], heard_at: datetime) -> dict[str, Any]:
    age_s = (datetime.now(UTC) - heard_at).total_seconds()
    if age_s > _MISSED_HEARTBEATS * state["heartbeat_s"]:
        state |= {"state": "silent", "detail": f"it was {state['state']} when last heard"}
    return {"id": folder_id, **state, "heard_at": heard_at.isoformat(timespec="seconds")}


async def _connect(url: str) -> "Client":
    import nats

    async def ignore(_: Exception) -> None:
        """The next request fails, and says so."""

    return await nats.connect(
        url,
        allow_reconnect=False,
        max_reconnect_attempts=1,
        reconnect_time_wait=0,
        connect_timeout=_TIMEOUT_S,
        error_cb=ignore,
    )


def _require_nats() -> None:
    try:
        import nats  # noqa: F401
    except ImportError:
        raise BadInput("a fleet needs `pip install 'toneburst[fleet]'`") from None
    logging.getLogger("nats.aio.client").disabled = True
