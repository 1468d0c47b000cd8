"""What pyvisa-py's network sessions lack, done on the socket beneath them.

Its writes have no timeout, and its reads have none while data trickles in. Once the connection has
ended, a read spins at full speed until its timeout.
"""

import math
import socket
import threading
import time
from contextlib import suppress
from typing import Any


class _FailingAtItsEnd(socket.socket):
    __slots__ = ()

    def recv(self, size: int, flags: int = 0, /) -> bytes:
        if data := super().recv(size, flags):
            return data
        raise ConnectionError("the connection has ended")


class SocketGuard:
    """Cuts the connection past `deadline_s`. Other back ends keep their own timeouts."""

    def __init__(self, resource: Any, timeout_s: float) -> None:
        self.deadline_s = math.inf
        self._closed = threading.Event()
        session: Any = getattr(resource.visalib, "sessions", {}).get(resource.session)
        interface = getattr(session, "interface", None)
        # Of a raw socket, VXI-11 and HiSLIP.
        places = (interface, getattr(interface, "sock", None), getattr(interface, "_sync", None))
        self._socket = next((it for it in places if isinstance(it, socket.socket)), None)
        if self._socket is None:
            return
        self._socket.__class__ = _FailingAtItsEnd
        # Without this a write followed by a query stalls for 40 ms.
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if self._socket is interface:
            session.max_recv_size = 1 << 18
        threading.Thread(target=self._watch, args=(timeout_s / 4,), daemon=True).start()

    def cut(self) -> None:
        if self._socket is not None:
            with suppress(OSError):
                self._socket.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        self._closed.set()

    def _watch(self, interval_s: float) -> None:
        while not self._closed.wait(interval_s):
            if time.monotonic() > self.deadline_s:
                self.cut()
