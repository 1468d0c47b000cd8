"""Text over a serial port, or over anything else that pyserial has a URL for."""

from collections.abc import Iterator
from contextlib import contextmanager

import serial

from ..instrument import InstrumentError, InstrumentSettings


class SerialLink:
    def __init__(self, settings: InstrumentSettings, baud: int) -> None:
        self.address = settings.address
        with self._explaining():
            self._port = serial.serial_for_url(
                settings.address,
                baud,
                timeout=settings.timeout_s,
                write_timeout=settings.timeout_s,
                exclusive=True,
            )

    def write(self, text: str) -> None:
        with self._explaining():
            self._port.write(text.encode("ascii"))

    def read_until(self, end: str) -> str:
        """The text before `end`."""
        with self._explaining():
            text = self._port.read_until(end.encode("ascii")).decode("latin-1")
        if not text.endswith(end):
            raise InstrumentError(
                f"{self.address}: no reply; check the port, the baud rate and the power"
            )
        return text.removesuffix(end)

    def close(self) -> None:
        self._port.close()

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except (OSError, ValueError) as error:
            raise InstrumentError(
                f"{self.address}: {error}; check the port, the cable and the power"
            ) from error
