"""SCPI over any VISA resource. After a failure, the next command reconnects and gets in step."""

import itertools
import math
import random
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any

from ..instrument import InstrumentError, InstrumentSettings
from .blocks import read_blocks
from .socket_guard import SocketGuard
from .wirelog import WireLog

_ENDS_AT_LINE_FEED = 0x3FFF0038  # VI_ATTR_TERMCHAR_EN
_CHUNK_BYTES = 1 << 20
_NO_REPLY = "no whole reply in time"
# A large transfer gets time for this rate, on top of the time for a reply.
_SLOWEST_BYTES_PER_S = 200e3
# PyVISA and pyvisa-py keep every closed session in these, and each scan connects anew.
_SESSION_TABLES = ("sessions", "_last_status_in_session", "_ignore_warning_in_session")
# Three digits each, so that none is the end of another.
_MARKS = itertools.cycle(random.sample(range(100, 256), 156))
_IDENTITY = re.compile(r"([^,;]*,){3}.*")


class VisaSettings(InstrumentSettings):
    backend: str = "@py"
    """`@py` is pyvisa-py; `@ivi` is an installed vendor library."""


class VisaLink:
    def __init__(self, settings: VisaSettings) -> None:
        self.address = settings.address
        self.identity = ""
        """The reply to `*IDN?`."""
        self._settings = settings
        self._log = WireLog(settings.address)
        self._resource: Any = None
        self._open()

    def write(self, command: str) -> None:
        with self._exchange(command):
            self._send(command.encode("latin-1"))

    def write_block(self, command: str, data: bytes) -> None:
        size = str(len(data))
        with self._exchange(command, len(data)):
            self._send(f"{command}#{len(size)}{size}".encode() + data)

    def query(self, command: str) -> str:
        with self._exchange(command):
            self._send(command.encode("latin-1"))
            return self._read_line()

    def query_fields(self, command: str) -> list[str]:
        """One field for each `?` in `command`."""
        reply = self.query(command)
        if reply.count(";") + 1 != command.count("?"):
            raise self.unexpected(command, reply)
        return reply.split(";")

    def query_numbers(self, command: str) -> list[float]:
        fields = self.query_fields(command)
        try:
            return [float(field) for field in fields]
        except ValueError:
            raise self.unexpected(command, ";".join(fields)) from None

    def query_blocks(self, command: str, expected_bytes: int) -> bytes:
        """Reads one block, or several joined by `;`, as one run of bytes."""
        with self._exchange(command, expected_bytes):
            self._send(command.encode("latin-1"))
            # Left on, termination would end a read at every sample that equals a line feed.
            self._resource.set_visa_attribute(_ENDS_AT_LINE_FEED, False)
            self._resource.timeout = 1000 * self._allowed_s(min(expected_bytes, _CHUNK_BYTES))
            data = read_blocks(self._read_bytes, expected_bytes)
            self._resource.set_visa_attribute(_ENDS_AT_LINE_FEED, True)
        return data

    def unexpected(self, command: str, reply: str) -> InstrumentError:
        """It may be another query's reply, so the link is no longer trusted."""
        self.close()
        return InstrumentError(
            f"{self.address}: {command!r:.80} got the unexpected reply {reply!r:.80}"
        )

    def close(self) -> None:
        resource, self._resource = self._resource, None
        if resource is not None:
            self._guard.close()
            with suppress(Exception):
                session = resource.session
                resource.close()
                for name in _SESSION_TABLES:
                    getattr(resource.visalib, name, {}).pop(session, None)

    def _open(self) -> None:
        import pyvisa  # every process reads the settings above, and only one connects

        timeout_ms = round(self._settings.timeout_s * 1000)
        try:
            resource = pyvisa.ResourceManager(_library(self._settings.backend)).open_resource(
                self.address,
                open_timeout=timeout_ms,
                timeout=timeout_ms,
                read_termination="\n",
            )
        except Exception as error:  # pyvisa-py raises a bare Exception when connecting times out
            raise self._failure("cannot connect", error) from error
        self._resource, self._guard = resource, SocketGuard(resource, self._settings.timeout_s)
        with self._exchange("*IDN?"):
            identity = self._get_in_step()
            if self.identity not in ("", identity):
                raise ValueError(f"it was {self.identity!r}, and is now {identity!r}")
        self.identity = identity

    def _get_in_step(self) -> str:
        """Some instruments keep an unread reply even for the next connection."""
        from pyvisa import VisaIOError

        # A raw socket has no device clear, and pyvisa-py's stand-in for it can hang.
        if not self.address.upper().endswith("::SOCKET"):
            with suppress(VisaIOError, NotImplementedError):
                self._resource.clear()
        # The event mask is the one number that every IEEE 488.2 instrument will say back.
        mark = next(_MARKS)
        self._send(f"*CLS;*ESE {mark};*ESE?;*IDN?".encode())
        while True:  # each read checks the deadline
            _, marked, identity = self._read_line().rpartition(f"{mark};")
            if marked and _IDENTITY.fullmatch(identity):
                return identity

    def _send(self, message: bytes) -> None:
        self._log.sent(message + b"\n")
        self._resource.write_raw(message + b"\n")

    def _read_line(self) -> str:
        line: bytes = self._resource.read_raw()
        self._log.received(line)
        self._check_deadline()
        return line.decode("latin-1").strip()

    def _read_bytes(self, count: int) -> bytes:
        parts = []
        while count:
            self._check_deadline()
            size = min(count, _CHUNK_BYTES)
            parts.append(self._resource.read_bytes(size, chunk_size=size))
            self._log.received(parts[-1])
            count -= size
        return b"".join(parts)

    def _check_deadline(self) -> None:
        if time.monotonic() > self._guard.deadline_s:
            raise TimeoutError(_NO_REPLY)

    def _allowed_s(self, size: int) -> float:
        return self._settings.timeout_s + size / _SLOWEST_BYTES_PER_S

    @contextmanager
    def _exchange(self, command: str, size: int = 0) -> Iterator[None]:
        if self._resource is None:
            self._open()
        self._guard.deadline_s = time.monotonic() + self._allowed_s(size)
        try:
            yield
        except BaseException as error:
            # Even after a signal: a reply is on its way, and would answer the next query.
            cause = _NO_REPLY if time.monotonic() > self._guard.deadline_s else error
            self._guard.cut()
            self.close()
            if isinstance(error, Exception):  # each back end and transport has its own kinds
                raise self._failure(f"{command!r:.60} failed", cause) from error
            raise
        self._guard.deadline_s = math.inf

    def _failure(self, what: str, cause: object) -> InstrumentError:
        self._log.note(f"! {what}: {cause}")
        return InstrumentError(
            f"{self.address}: {what}: {cause}; check the address, cable, power and `timeout_s`"
        )


@cache
def _library(backend: str) -> Any:
    """Kept, since PyVISA would load it again after each close, and keep an exit hook each time."""
    from pyvisa.highlevel import open_visa_library

    return open_visa_library(backend)
