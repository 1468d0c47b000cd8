"""SCPI over any VISA resource."""

import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import pyvisa

from ..instrument import InstrumentError, InstrumentSettings


class VisaSettings(InstrumentSettings):
    backend: str = "@py"
    """`@py` is pyvisa-py; `@ivi` is an installed vendor library."""


class VisaLink:
    def __init__(self, settings: VisaSettings) -> None:
        self.address = settings.address
        timeout_ms = round(settings.timeout_s * 1000)
        try:
            self._resource: Any = pyvisa.ResourceManager(settings.backend).open_resource(
                settings.address,
                open_timeout=timeout_ms,
                timeout=timeout_ms,
                read_termination="\n",
                write_termination="\n",
                encoding="latin-1",
            )
        except Exception as error:  # pyvisa-py raises a bare Exception when connecting times out
            raise self._failure("cannot connect", error) from error
        self._send_without_delay()

    def write(self, command: str) -> None:
        with self._explaining(command):
            self._resource.write(command)

    def write_block(self, command: str, data: bytes) -> None:
        size = str(len(data))
        with self._explaining(command):
            self._resource.write_raw(f"{command}#{len(size)}{size}".encode() + data + b"\n")

    def query(self, command: str) -> str:
        with self._explaining(command):
            return str(self._resource.query(command)).strip()

    def query_numbers(self, command: str) -> list[float]:
        """One number for each `?` in `command`."""
        reply = self.query(command)
        with suppress(ValueError):
            numbers = [float(field) for field in reply.split(";")]
            if len(numbers) == command.count("?"):
                return numbers
        raise InstrumentError(f"{self.address}: {command!r} got the unexpected reply {reply!r:.80}")

    def query_blocks(self, command: str, expected_bytes: int) -> bytes:
        """Reads one definite-length block, or several joined by `;`, as one run of bytes."""
        data = bytearray()
        with self._explaining(command):
            self._resource.write(command)
            # Left on, termination would end a read at every sample that equals a line feed.
            self._resource.read_termination = None
            try:
                separator = b";"
                while separator == b";":
                    size = self._block_size()
                    if len(data) + size > expected_bytes:
                        raise ValueError(f"more than the {expected_bytes} bytes expected")
                    block = self._resource.read_bytes(size + 1, chunk_size=1 << 20)
                    data += memoryview(block)[:-1]
                    separator = block[-1:]
            finally:
                self._resource.read_termination = "\n"
            if separator != b"\n" or len(data) != expected_bytes:
                raise ValueError(f"{len(data)} bytes instead of {expected_bytes}")
        return bytes(data)

    def close(self) -> None:
        with suppress(pyvisa.Error, OSError):
            self._resource.close()

    def _block_size(self) -> int:
        start = self._resource.read_bytes(2)
        if start[:1] != b"#":
            raise ValueError("the reply is not a block")
        return int(self._resource.read_bytes(int(start[1:], 16)))

    def _send_without_delay(self) -> None:
        # Without this a write followed by a query stalls for 40 ms, and pyvisa-py refuses the
        # VISA attribute for it.
        session = getattr(self._resource.visalib, "sessions", {}).get(self._resource.session)
        connection = getattr(session, "interface", None)
        if isinstance(connection, socket.socket):
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    @contextmanager
    def _explaining(self, command: str) -> Iterator[None]:
        try:
            yield
        except (pyvisa.Error, OSError, ValueError) as error:
            raise self._failure(f"{command!r:.60} failed", error) from error

    def _failure(self, what: str, error: Exception) -> InstrumentError:
        return InstrumentError(
            f"{self.address}: {what}: {error}; check the address, the cable and the power"
        )
