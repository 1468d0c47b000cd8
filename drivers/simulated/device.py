"""The base of every simulated instrument: bytes in, bytes out."""

from abc import ABC, abstractmethod
from typing import ClassVar, Literal

from .bench import Bench

# In every simulator's identity, so that its results can never pass for measured ones.
SIMULATED = "SIMULATED"


class Device(ABC):
    link: ClassVar[Literal["visa", "serial"]]
    terminator: ClassVar[bytes] = b"\n"
    latency_s: ClassVar[float] = 1e-3

    def __init__(self, bench: Bench) -> None:
        self.bench = bench

    def receive(self, pending: bytearray) -> bytes:
        """Takes every whole message out of `pending`, and returns the replies."""
        replies = []
        while (end := self.message_end(pending)) >= 0:
            message = bytes(pending[:end])
            del pending[: end + len(self.terminator)]
            self.bench.clock.spend(self.latency_s)
            with self.bench.lock:
                self.bench.catch_up()
                replies.append(self.answer(message.decode("latin-1")))
        return b"".join(replies)

    def message_end(self, pending: bytearray) -> int:
        return pending.find(self.terminator)

    @abstractmethod
    def answer(self, message: str) -> bytes: ...
