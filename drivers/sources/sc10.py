"""The Thorlabs SC10 shutter controller, gating a free-running laser."""

import math

from pydantic import PositiveFloat, PositiveInt

from ...models.physics.tonebursts import Burst
from ..instrument import InstrumentError, InstrumentSettings, wait_until
from ..interlock import Interlocked
from ..links.serial import SerialLink

_MANUAL_MODE = "1"
# From the command to a clear aperture, the serial line included.
_OPENING_S = 0.05


class Sc10Settings(InstrumentSettings):
    baud: PositiveInt = 9600
    """As set on the controller."""
    laser_rate_hz: PositiveFloat = 10.0
    """Pulses per second, as set on the laser."""


class Sc10Shutter:
    Settings = Sc10Settings

    def __init__(self, settings: Sc10Settings) -> None:
        self.period_s = 1 / settings.laser_rate_hz
        self.opening_shots = math.ceil(_OPENING_S * settings.laser_rate_hz)
        self._timeout_s = settings.timeout_s
        self._link = SerialLink(settings, settings.baud)
        with self._link.closed_on_failure():
            # The first reply may be owed to an earlier connection, or spoilt by half a command.
            self._link.write("id?\r")
            self._link.read_until(">")
            # In any other mode the shutter can open by itself.
            if self._ask("mode?") != _MANUAL_MODE:
                self._enable(False)  # or manual mode would hold it open
                self._ask(f"mode={_MANUAL_MODE}")
            self.off()
            self.identity = self._ask("id?")

    def load(self, drive: tuple[Burst, ...], quiet_s: float) -> None:
        """A laser has one pulse and one rate."""

    def fire(self, shots: int) -> None:
        if self._is("interlock?"):
            raise Interlocked(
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
        text = self._link.read_matching(">", lambda it: it.split()[:1] == [command])
        reply = text.strip().removeprefix(command).strip()
        if "CMD_" in reply:
            raise InstrumentError(f"{self._link.address}: {command!r} refused: {reply}")
        return reply
