"""Text over a serial port, or over anything else that pyserial has a URL for."""

import io
import select
import socket
import termios
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import serial

from ..instrument import InstrumentError, InstrumentSettings
from .wirelog import WireLog

_POLL_S = 0.002


class SerialLink:
    """Reads whatever has arrived in one go; pyserial's own `read_until` takes a byte at a time."""

    def __init__(self, settings: InstrumentSettings, baud: int, rtscts: bool = False) -> None:
        self.address, self._timeout_s = settings.address, settings.timeout_s
        self._log = WireLog(settings.address)
        self._received = ""
        # The RFC 2217 handler refuses a write timeout, and has one of its own.
        write_timeout_s = None if self.address.startswith("rfc2217") else settings.timeout_s
        with self._explaining():
            self._port = serial.serial_for_url(
                settings.address,
                baud,
                rtscts=rtscts,
                timeout=0,
                write_timeout=write_timeout_s,
                exclusive=True,
            )
        self._socket: socket.socket | None = None
        if self.address.startswith("socket:"):
            self._socket = vars(self._port)["_socket"]
            self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    def write(self, text: str) -> None:
        self._log.sent(data := text.encode("ascii"))
        with self._explaining():
            self._port.write(data)

    def has_input(self, within_s: float) -> bool:
        if not self._received:
            self._receive(within_s)
        return bool(self._received)

    def read_until(self, end: str) -> str:
        """The text before `end`."""
        return self.read_matching(end, lambda _: True)

    def read_matching(self, end: str, wanted: Callable[[str], object], longer_s: float = 0) -> str:
        """Skips replies until one is wanted, all within one timeout."""
        deadline_s = time.monotonic() + self._timeout_s + longer_s
        expired = False
        while True:
            while end in self._received:
                text, _, self._received = self._received.partition(end)
                if wanted(text):
                    return text
            if expired:
                self._log.note("! no reply")
                raise InstrumentError(
                    f"{self.address}: no reply; check the port, the baud rate and the power"
                )
            left_s = deadline_s - time.monotonic()
            expired = left_s <= 0
            self._receive(max(left_s, 0))

    def close(self) -> None:
        if self._socket:  # pyserial would sleep for 0.3 s
            self._socket.close()
            self._port.is_open = False
        with suppress(OSError, termios.error):
            self._port.close()

    @contextmanager
    def closed_on_failure(self) -> Iterator[None]:
        try:
            yield
        except BaseException:
            self.close()
            raise

    def _receive(self, within_s: float) -> None:
        with self._explaining():
            try:
                select.select([self._port], [], [], within_s)
            except io.UnsupportedOperation:
                time.sleep(0 if self._port.in_waiting else min(within_s, _POLL_S))
            data = self._port.read(4096)
        if data:
            self._log.received(data)
            self._received += data.decode("latin-1")

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except (OSError, ValueError, termios.error) as error:
            self._log.note(f"! {error}")
            raise InstrumentError(
                f"{self.address}: {error}; check the port, the cable and the power"
            ) from error
