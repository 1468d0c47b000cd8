"""Follows a service's ZeroMQ event stream, and fetches whatever the stream dropped."""

from collections import deque
from collections.abc import Iterator
from contextlib import suppress

import zmq

from .client import Client, NoService
from .records import Event


class Subscription(Iterator[Event]):
    """Gives every event after `after` once and in order, across restarts of the service.

    `recovered` counts those that the stream did not bring in time.
    """

    def __init__(self, client: Client, after: int | None = None, backlog: int = 1000) -> None:
        self._client, self.recovered = client, 0
        status = client.status()
        self._last = status.last_event if after is None else after
        self._fetched: deque[Event] = deque()
        self._address = str(status.events_address)
        self._context = zmq.Context()
        self._socket = self._context.socket(zmq.SUB)
        self._socket.linger, self._socket.rcvhwm = 0, backlog
        self._socket.subscribe(b"")
        self._socket.connect(self._address)

    def __next__(self) -> Event:
        while not self._fetched:
            if self._socket.poll(1000):
                event = Event.model_validate_json(self._socket.recv_multipart()[1])
                if event.id == self._last + 1:
                    self._last = event.id
                    return event
                if event.id <= self._last:
                    continue
            # Nothing shows that the last events were dropped, so silence is checked too.
            with suppress(NoService):
                self._catch_up()
        self.recovered += 1
        self._last = self._fetched[0].id
        return self._fetched.popleft()

    def close(self) -> None:
        self._context.destroy()

    def _catch_up(self) -> None:
        if (address := str(self._client.status().events_address)) != self._address:
            self._socket.disconnect(self._address)
            self._socket.connect(address)
            self._address = address
        self._fetched += self._client.events(self._last)
