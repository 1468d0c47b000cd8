"""A switch matrix that follows SCPI's ROUTe subsystem."""

import time

from pydantic import NonNegativeFloat

from ..instrument import InstrumentError
from ..links.readback import ERROR_BITS
from ..links.visa import VisaLink, VisaSettings


class SwitchSettings(VisaSettings):
    settle_s: NonNegativeFloat = 0.0
    """A pause after switching, for a matrix that answers before its relays are still."""
    relays: tuple[int, ...] = ()
    """Further relays that must read as open after connecting. An array's own always must."""


class ScpiSwitch:
    Settings = SwitchSettings

    def __init__(self, settings: SwitchSettings) -> None:
        self._settings = settings
        self._link = VisaLink(settings)
        self.identity = self._link.identity
        self._closed: tuple[int, ...] | None = None
        # An earlier connection may have left any of them stuck.
        self._used = set(settings.relays)

    def route(self, channels: tuple[int, ...]) -> None:
        before, self._closed = self._closed, None
        # The last route's relays are asked too: one that sticks would join two transducers.
        asked = sorted({*channels, *(self._used if before is None else before)})
        self._used.update(channels)
        # Relays wear, so a route that still stands is left alone.
        if channels != before or not self._holds(channels, asked, "*CLS"):
            close = f";:ROUT:CLOS {_listed(channels)}" if channels else ""
            if not self._holds(channels, asked, f"*CLS;:ROUT:OPEN:ALL{close};*WAI"):
                raise InstrumentError(
                    f"{self._link.address}: of the relays {_listed(asked)}, not exactly "
                    f"{_listed(channels)} closed ({self._link.query(':SYST:ERR?')}); "
                    "check their numbers, and for one that sticks"
                )
            time.sleep(self._settings.settle_s)
        self._closed = channels

    def close(self) -> None:
        self._link.close()

    def _holds(self, channels: tuple[int, ...], asked: list[int], first: str) -> bool:
        query = f"{first};*ESR?" + (f";:ROUT:CLOS? {_listed(asked)}" if asked else "")
        reply = self._link.query(query)
        try:
            status, *states = (int(it) for it in reply.replace(";", ",").split(","))
        except ValueError:
            raise self._link.unexpected(query, reply) from None
        return not status & ERROR_BITS and states == [it in channels for it in asked]


def _listed(channels: list[int] | tuple[int, ...]) -> str:
    return f"(@{','.join(map(str, channels))})"
