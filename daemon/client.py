"""A typed client for a running service.

with Client.of(Path("data")) as service:
    run = service.wait(service.run_now("daily").id)
"""

import json
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, Self

import httpx

from ..models.errors import BadInput, ToneburstError
from .host import folder_is_locked
from .monitoring.alarms import Alarm
from .monitoring.baselines import Baseline
from .records import Event
from .service.changes import Acknowledgement, BaselineChange, Clearing, Trace
from .service.queue import Run
from .service.status import ScanPage, Status
from .store.database import ADDRESS_FILE, TOKEN_FILE, open_for_reading
from .store.writer import Store


class NoService(ToneburstError):
    """Nothing answered. A command may or may not have been carried out."""


def is_served(folder: Path) -> bool:
    return (folder / ADDRESS_FILE).is_file() and folder_is_locked(folder)


def locate(folder: Path) -> tuple[str, str | None]:
    """The service's URL and, if this user may read it, its token."""
    token = None
    with suppress(OSError):
        if is_served(folder):
            with suppress(PermissionError):
                token = (folder / TOKEN_FILE).read_text()
            return json.loads((folder / ADDRESS_FILE).read_text())["url"], token
    raise NoService(f"{folder}: no service is running there; `toneburst serve` starts one")


class Client:
    """No request depends on an earlier one, so a client outlives a restart of the service."""

    def __init__(self, url: str, token: str | None = None, timeout_s: float = 60) -> None:
        self._locate: Callable[[], tuple[str, str | None]] = lambda: (url.rstrip("/"), token)
        # Loading the certificates is slow, and plain HTTP has no use for them.
        verify = not url.startswith("http:")
        # A proxy named in the environment would be handed the token.
        self._http = httpx.Client(timeout=timeout_s, trust_env=False, verify=verify)

    @classmethod
    def of(cls, folder: Path, timeout_s: float = 60) -> Self:
        """For whichever service holds the folder at each request."""
        client = cls("http:", timeout_s=timeout_s)
        client._locate = lambda: locate(folder)
        return client

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._http.close()

    def status(self) -> Status:
        return Status(**self._get("status"))

    def scans(self, limit: int = 50, before: int | None = None) -> ScanPage:
        return ScanPage(**self._get("scans", limit=limit, before=before))

    def scan(self, scan_id: int) -> dict[str, Any]:
        return dict(self._get(f"scans/{scan_id}"))

    def events(self, after: int = 0, limit: int = 1000) -> list[Event]:
        return [Event(**it) for it in self._get("events/page", after=after, limit=limit)]

    def run(self, run_id: int) -> Run:
        return Run(**self._get(f"runs/{run_id}"))

    def wait(self, run_id: int) -> Run:
        """Until the run has ended."""
        while (run := self.run(run_id)).open:
            time.sleep(0.2)
        return run

    def run_now(self, campaign: str | None = None) -> Run:
        return Run(**self._post("runs", {"campaign": campaign}))

    def cancel(self, run_id: int) -> Run:
        return Run(**self._post(f"runs/{run_id}/cancel"))

    def pause(self) -> None:
        self._post("pause")

    def resume(self) -> None:
        self._post("resume")

    def arm(self, by: str) -> None:
        self._post("arm", {"by": by})

    def disarm(self) -> None:
        self._post("disarm")

    def answer(self, prompt: str) -> None:
        self._post("answer", {"prompt": prompt})

    def trace(self, path: str, frequency_hz: float | None = None) -> list[Trace]:
        traces = self._post("trace", {"path": path, "frequency_hz": frequency_hz})
        return [Trace(**it) for it in traces]

    def acknowledge(self, alarm_id: int, body: Acknowledgement) -> Alarm:
        return Alarm(**self._post(f"alarms/{alarm_id}/acknowledge", body.model_dump()))

    def clear(self, alarm_id: int, body: Clearing) -> Alarm:
        return Alarm(**self._post(f"alarms/{alarm_id}/clear", body.model_dump()))

    def change_baseline(self, body: BaselineChange) -> Baseline:
        return Baseline(**self._post("baselines", body.model_dump()))

    def _get(self, route: str, **query: object) -> Any:
        given = {key: value for key, value in query.items() if value is not None}
        return self._request("GET", route, params=given)

    def _post(self, route: str, body: object = None) -> Any:
        return self._request("POST", route, json=body)

    def _request(self, method: str, route: str, **content: Any) -> Any:
        url, token = self._locate()
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        try:
            reply = self._http.request(method, f"{url}/api/{route}", headers=headers, **content)
        except httpx.TransportError as error:
            raise NoService(f"the service at {url} does not answer: {error}") from None
        if reply.is_success:
            return reply.json() if reply.content else None
        if reply.status_code == 401:
            raise ToneburstError(f"{url} wants its token; run this as the service's user")
        is_json = reply.headers.get("content-type") == "application/json"
        detail = reply.json()["detail"] if is_json else f"{url}: {reply.reason_phrase}"
        raise (BadInput if reply.status_code in (400, 404, 422) else ToneburstError)(detail)


class _Direct:
    """The commands that need no instruments, for a folder that no service holds."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def acknowledge(self, alarm_id: int, body: Acknowledgement) -> Alarm:
        return body.apply(self._store, alarm_id)

    def clear(self, alarm_id: int, body: Clearing) -> Alarm:
        return body.apply(self._store, alarm_id)

    def change_baseline(self, body: BaselineChange) -> Baseline:
        return body.apply(self._store)


@contextmanager
def commands(folder: Path) -> Iterator[Client | _Direct]:
    """Calls the service that holds the folder, or else takes the folder's lock."""
    if is_served(folder):
        with Client.of(folder) as client:
            yield client
    else:
        open_for_reading(folder).close()  # so that a mistyped name makes no folder
        with closing(Store(folder)) as store:
            yield _Direct(store)
