"""The Thorlabs SC10 shutter controller, gating a free-running laser."""

import math

from pydantic import PositiveFloat, PositiveInt

from ...models.physics.tonebursts import Burst
from ..instrument import InstrumentError, InstrumentSettings, wait_until
from ..links.serial import SerialLink

_MANUAL_MODE = "1"
# From the command to a clear aperture, the serial line included.
_OPENING_S = 0.05


class Sc10Settings(InstrumentSettings):
    baud: PositiveInt = 9600
    laser_rate_hz: PositiveFloat = 10.0


class Sc10Shutter:
    Settings = Sc10Settings

    def __init__(self, settings: Sc10Settings) -> None:
        self.period_s = 1 / settings.laser_rate_hz
        self.opening_shots = math.ceil(_OPENING_S * settings.laser_rate_hz)
        self._timeout_s = settings.timeout_s
        self._link = SerialLink(settings, settings.baud)
        try:
            self.identity = self._ask("id?")
            self.off()
            if self._ask("mode?") != _MANUAL_MODE:
                self._ask(f"mode={_MANUAL_MODE}")
        except InstrumentError:
            self.close()
            raise

    def load(self, drive: tuple[Burst, ...], quiet_s: float) -> None:
        """A laser has one pulse and one rate."""

    def fire(self, shots: int) -> None:
        if self._is("interlock?"):
            raise InstrumentError(
                f"{self._link.address}: the shutter's interlock is tripped; close the enclosure"
            )
        self._enable(True)

    def off(self) -> None:
        self._enable(False)
        wait_until(
            lambda: self._is("closed?"),
            self._timeout_s,
            f"{self._link.address}: THE SHUTTER IS STILL OPEN; switch the laser off by hand",
        )

    def close(self) -> None:
        self._link.close()

    def _enable(self, wanted: bool) -> None:
        # The command toggles, so it is never sent without reading the state first.
        if self._is("ens?") != wanted:
            self._ask("ens")

    def _is(self, query: str) -> bool:
        reply = self._ask(query)
        if reply not in ("0", "1"):
            raise InstrumentError(f"{self._link.address}: {query!r} got the reply {reply!r}")
        return reply == "1"

    def _ask(self, command: str) -> str:
        self._link.write(command + "\r")
        # The echo tells this reply from one to an interrupted command.
        for _ in range(10):
            echo, _, reply = self._link.read_until(">").strip().partition("\r")
            if echo == command:
                if "CMD_" in reply:
                    raise InstrumentError(f"{self._link.address}: {command!r} refused: {reply}")
                return reply.strip()
        raise InstrumentError(f"{self._link.address}: the replies are not those of an SC10")
