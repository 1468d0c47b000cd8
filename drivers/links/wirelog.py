"""A record of the traffic with every instrument, for bug reports from real benches."""

import os
from datetime import UTC, datetime
from pathlib import Path

from ...models.errors import BadInput

VARIABLE = "TONEBURST_WIRE_LOG"
_SHOWN_BYTES = 1000


class WireLog:
    """Appends to the file that the environment names, and does nothing if it names none."""

    def __init__(self, address: str) -> None:
        self._address = address
        self._file = os.environ.get(VARIABLE)
        try:
            self._append("* opening")
        except OSError as error:
            raise BadInput(
                f"{self._file}: {error.strerror}; set {VARIABLE} to a file that can be written"
            ) from None

    def sent(self, data: bytes) -> None:
        self._traffic(">", data)

    def received(self, data: bytes) -> None:
        self._traffic("<", data)

    def note(self, text: str) -> None:
        # A full disk must not get in the way of closing a shutter.
        try:
            self._append(text)
        except OSError:
            self._file = None

    def _traffic(self, direction: str, data: bytes) -> None:
        if self._file:
            rest = f" ... {len(data)} bytes in all" if len(data) > _SHOWN_BYTES else ""
            self.note(f"{direction} {repr(data[:_SHOWN_BYTES])[1:]}{rest}")

    def _append(self, text: str) -> None:
        if self._file:
            with Path(self._file).open("a") as file:
                file.write(f"{datetime.now(UTC):%FT%T.%fZ} {self._address} {text}\n")
