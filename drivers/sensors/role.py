"""What a scan needs of a thermometer."""

from typing import Protocol

from ..instrument import Instrument


class Thermometer(Instrument, Protocol):
    def temperature_c(self) -> float | None:
        """Of the structure, now. None if the sensor is open or shorted."""
