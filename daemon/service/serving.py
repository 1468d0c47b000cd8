"""Puts a service together: the loop, the HTTP API, the event stream and the outbox."""

import json
import secrets
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from ...models.errors import BadInput
from ..dashboard.link import dashboard_link
from ..station.schema import Station
from ..store.database import ADDRESS_FILE, TOKEN_FILE, StoreError
from ..web.app import build_app
from ..web.server import WebServer
from .outbox import Outbox
from .publisher import Publisher, log_event
from .service import Service
from .station_file import StationWatch, check_campaigns, read_secret

_SHORTEST_TOKEN = 16
_NEED_A_RESTART = {"host", "port", "host_names", "token_file", "events_port"}


@dataclass(frozen=True)
class Served:
    service: Service
    url: str
    token: str = field(repr=False)

    @property
    def link(self) -> str:
        return dashboard_link(self.url, self.token)


def serve(
    station: Station,
    folder: Path,
    simulate: bool = False,
    port: int | None = None,
    on_ready: Callable[[Served], None] = lambda _: None,
    watch: StationWatch | None = None,
    clock: Callable[[], datetime] = lambda: datetime.now(UTC),
) -> None:
    """Runs until `Served.service.stop()` or, on the main thread, a signal.

    `on_ready` is called on this thread, so it must hand any command to another.
    """
    check_campaigns(station)
    settings, token = station.service, _token(station)
    with ExitStack() as stack:
        outbox = Outbox(station)
        service = stack.enter_context(closing(Service(station, folder, simulate, watch, clock)))
        stack.enter_context(_stopped_by_signals(service))
        publisher = stack.enter_context(closing(Publisher(settings.events_port)))
        service.listeners += [publisher.publish, log_event, outbox.hear]
        web = WebServer(settings.host, settings.port if port is None else port)
        stack.callback(web.close)
        service.addresses = {"url": web.url, "events": publisher.address}
        web.start(build_app(service, token, web.closing))
        stack.enter_context(_written(folder / TOKEN_FILE, token, 0o600))
        stack.enter_context(_written(folder / ADDRESS_FILE, json.dumps(service.addresses), 0o644))
        stack.callback(outbox.close)
        stack.callback(service.quiesce)
        outbox.start(service)

        def reload(changed: Station) -> None:
            old, new = (
                it.model_dump(include=_NEED_A_RESTART) for it in (settings, changed.service)
            )
            if keys := [key for key in old if old[key] != new[key]]:
                raise BadInput(f"{station.file}: a new `service.{keys[0]}` needs a restart")
            outbox.change(changed)

        service.on_reload = reload
        service.run(lambda: on_ready(Served(service, web.url, token)))


def _token(station: Station) -> str:
    if not (file := station.service.token_file):
        return secrets.token_urlsafe(32)
    token = read_secret(station, file)
    if len(token) < _SHORTEST_TOKEN or not (token.isascii() and token.isprintable()):
        raise BadInput(
            f"{file}: a token is one line of at least {_SHORTEST_TOKEN} plain characters; "
            "`openssl rand -hex 32` makes one"
        )
    return token


@contextmanager
def _written(file: Path, text: str, mode: int) -> Iterator[None]:
    draft = file.with_suffix(".new")
    try:
        draft.unlink(missing_ok=True)
        draft.touch(mode, exist_ok=False)
        draft.write_text(text)
        draft.replace(file)
    except OSError as error:
        raise StoreError(f"{file}: {error.strerror}; make room, and start again") from None
    try:
        yield
    finally:
        file.unlink(missing_ok=True)


@contextmanager
def _stopped_by_signals(service: Service) -> Iterator[None]:
    with ExitStack() as restored:
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
                if number == signal.SIGTERM or signal.getsignal(number) != signal.SIG_IGN:
                    before = signal.signal(number, lambda *_: service.stop())
                    restored.callback(signal.signal, number, before)
        yield
