"""Work that other threads leave for the coordinator's."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import CancelledError, Future
from typing import Any, TypeVar

from ...models.errors import ToneburstError

Result = TypeVar("Result")


class Unavailable(ToneburstError):
    """The service cannot do this now."""


class Calls:
    def __init__(self, wake: Callable[[], None]) -> None:
        self._wake = wake
        self._waiting: deque[tuple[Callable[[], Any], Future[Any]]] = deque()
        self._closed = False

    def make(self, function: Callable[[], Result], patience_s: float = 30) -> Result:
        """From any other thread. A call that has not begun in time is never made."""
        future: Future[Result] = Future()
        self._waiting.append((function, future))
        self._wake()
        try:
            return future.result(0 if self._closed else patience_s)
        except (TimeoutError, CancelledError):
            if future.cancel():
                raise Unavailable("the service is busy or stopping; try again") from None
            return future.result()

    def answer(self) -> bool:
        """Whether there were any."""
        any_waiting = bool(self._waiting)
        while self._waiting:
            function, future = self._waiting.popleft()
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(function())
                except Exception as error:
                    future.set_exception(error)
                except BaseException:
                    future.set_exception(Unavailable("it was stopped"))
                    raise
        return any_waiting

    def close(self) -> None:
        self._closed = True
        while self._waiting:
            self._waiting.popleft()[1].cancel()
