"""The base of every simulated instrument: bytes in, bytes out, and what can go wrong between."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import ClassVar, Literal

from .bench import Bench

# In every simulator's identity, so that its results can never pass for measured ones.
SIMULATED = "SIMULATED"

# Any device can have these. Each reply is one chance.
LINK_FAULTS = (
    "late_reply",
    "late_reply_after_reconnect",
    "link_dropped",
    "frozen",
    "frozen_mid_reply",
)


class Device(ABC):
    link: ClassVar[Literal["visa", "serial"]]
    terminator: ClassVar[bytes] = b"\n"
    latency_s: ClassVar[float] = 1e-3
    faults: ClassVar[tuple[str, ...]] = ()
    """The names that it takes from `simulation.faults`, beside the link's."""
    quirks: ClassVar[tuple[str, ...]] = ()
    """The names that it takes from `simulation.quirks`."""
    sees_connections: ClassVar[bool] = False
    """Whether it needs `connected`, and so a socket: a pseudo-terminal does not show an open."""

    def __init__(self, bench: Bench) -> None:
        self.bench = bench
        self.name: str | None = None
        """Its name in the station file."""
        self.frozen = False
        """While set, it ignores all input. A new connection clears it."""
        self.hanging_up = False
        """Set to have the port drop the connection."""
        self._deferred: list[tuple[float, Callable[[], bytes]]] = []
        self._withheld = b""
        self._withheld_outlives_connection = False

    @abstractmethod
    def answer(self, message: str) -> bytes: ...

    def connected(self) -> None:
        """Called as a client connects. An override calls this first."""
        self.frozen = self.hanging_up = False
        if not self._withheld_outlives_connection:
            self._withheld = b""

    def strikes(self, fault: str) -> bool:
        return self.bench.faults.strikes(fault, self.name)

    def send_at(self, time_s: float, make: Callable[[], bytes]) -> None:
        """A deferred or unsolicited reply. An instant clock skips to it if no input waits."""
        self._deferred.append((time_s, make))
        self._deferred.sort(key=lambda it: it[0])

    def cancel_deferred(self) -> None:
        self._deferred.clear()

    def receive(self, pending: bytearray) -> bytes:
        """Takes every whole message out of `pending`, and returns the replies."""
        replies = []
        while not (self.frozen or self.hanging_up) and (end := self.message_end(pending)) >= 0:
            message = bytes(pending[:end])
            del pending[: end + len(self.terminator)]
            self.bench.clock.spend(self.latency_s)
            with self.bench.lock:
                self.bench.catch_up()
                replies.append(self._take_due())
                replies.append(self._over_the_link(self.answer(message.decode("latin-1"))))
        if self.frozen:
            pending.clear()
        return b"".join(replies)

    def message_end(self, pending: bytearray) -> int:
        return pending.find(self.terminator)

    def quiet_for_s(self) -> float | None:
        """How long a port may wait for input before it calls `idle`."""
        with self.bench.lock:
            if not self._deferred or self.frozen:
                return None
            return self.bench.clock.real_wait_s(self._deferred[0][0])

    def idle(self) -> bytes:
        with self.bench.lock:
            if self._deferred:
                self.bench.skip_to(self._deferred[0][0])
            return self._take_due()

    def _take_due(self) -> bytes:
        due = b""
        while self._deferred and self._deferred[0][0] <= self.bench.clock.now_s():
            due += self._deferred.pop(0)[1]()
        return due

    def _over_the_link(self, reply: bytes) -> bytes:
        if not reply:
            return b""
        reply, self._withheld = self._withheld + reply, b""
        fault = next(filter(self.strikes, LINK_FAULTS), None)
        if fault is None:
            return reply
        sent = len(reply) // 2 if fault == "frozen_mid_reply" else 0
        self.hanging_up = fault == "link_dropped"
        self.frozen = fault.startswith("frozen")
        if fault not in ("frozen", "link_dropped"):
            self._withheld = reply[sent:]
            self._withheld_outlives_connection = fault != "late_reply"
        return reply[:sent]
