"""A multimeter or a temperature monitor that answers one SCPI query with a number."""

from typing import Literal

from pydantic import Field

from ..links.visa import VisaLink, VisaSettings

# Past these lies the overload reading, 9.9E37, or a broken wire.
_BELIEVABLE_C = (-270, 1500)


class ThermometerSettings(VisaSettings):
    query: str = Field(":MEAS:TEMP?", pattern=r"^[ ->@-~]*\?[ ->@-~]*$")
    """What to ask, such as `MEAS:TEMP? FRTD` for a four-wire Pt100."""
    unit: Literal["C", "F", "K"] = "C"
    """What it answers in. A meter that has `UNIT:TEMPerature` is set to this."""


class ScpiThermometer:
    Settings = ThermometerSettings

    def __init__(self, settings: ThermometerSettings) -> None:
        self._settings = settings
        self._link = VisaLink(settings)
        self.identity = self._link.identity
        # A meter without this command only queues an error.
        self._link.write(f":UNIT:TEMP {settings.unit}")

    def temperature_c(self) -> float | None:
        (value,) = self._link.query_numbers(self._settings.query)
        celsius = {"C": value, "F": (value - 32) / 1.8, "K": value - 273.15}[self._settings.unit]
        return celsius if _BELIEVABLE_C[0] < celsius < _BELIEVABLE_C[1] else None

    def close(self) -> None:
        self._link.close()
