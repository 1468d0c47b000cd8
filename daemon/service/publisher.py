"""The ZeroMQ event stream, and the service's log."""

import logging

import zmq

from ...models.errors import ToneburstError
from ..records import Event

_log = logging.getLogger(__name__)

_TOO_FREQUENT = {"step_measured", "paths_judged", "steps_planned"}
_LOGGED = ("campaign", "condition", "category", "message", "explanation", "because", "by", "text")


class Publisher:
    """Never waits: what a subscriber has no room for is dropped, and the ids show the gap."""

    def __init__(self, port: int, backlog: int = 1000) -> None:
        self._context = zmq.Context()
        self._socket = self._context.socket(zmq.PUB)
        self._socket.linger, self._socket.sndhwm = 0, backlog
        try:
            self._socket.bind(f"tcp://127.0.0.1:{port}")
        except zmq.ZMQError as error:
            self.close()
            raise ToneburstError(
                f"cannot publish events on port {port}: {error}; change service.events_port"
            ) from None
        self.address = self._socket.getsockopt_string(zmq.LAST_ENDPOINT)

    def publish(self, event: Event) -> None:
        self._socket.send_multipart([event.type.encode(), event.model_dump_json().encode()])

    def close(self) -> None:
        self._context.destroy()


def log_event(event: Event) -> None:
    if event.type not in _TOO_FREQUENT:
        fields = {"scan": event.scan} | {key: event.data.get(key) for key in _LOGGED}
        details = "".join(f" {key}={value!r}" for key, value in fields.items() if value)
        level = logging.WARNING if event.type in ("alarm_raised", "run_failed") else logging.INFO
        _log.log(level, "%s%s", event.type, details)
