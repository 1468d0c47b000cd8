"""A switch matrix that follows SCPI's ROUTe subsystem."""

from ..instrument import InstrumentError
from ..links.visa import VisaLink, VisaSettings


class ScpiSwitch:
    Settings = VisaSettings

    def __init__(self, settings: VisaSettings) -> None:
        self._link = VisaLink(settings)
        try:
            self.identity = self._link.query("*IDN?")
        except InstrumentError:
            self.close()
            raise

    def route(self, channels: tuple[int, ...]) -> None:
        listed = f"(@{','.join(map(str, channels))})"
        closed = self._link.query(f":ROUT:OPEN:ALL;:ROUT:CLOS {listed};*WAI;:ROUT:CLOS? {listed}")
        if closed.split(",") != ["1"] * len(channels):
            raise InstrumentError(f"{self._link.address}: the relays {listed} did not all close")

    def close(self) -> None:
        self._link.close()
