"""Tektronix AFG3000C and AFG31000 generators, playing uploaded bursts from their own timer."""

import numpy as np
from pydantic import PositiveFloat

from ...models.physics.tonebursts import Burst
from ..instrument import InstrumentError
from ..links.visa import VisaLink, VisaSettings

_POINTS = 4000
_MIDDLE_CODE = 8191
_ERROR_BITS = 4 | 8 | 16 | 32


class AfgSettings(VisaSettings):
    rate_hz: PositiveFloat = 50.0
    """Shots per second, at most."""


class AfgGenerator:
    Settings = AfgSettings
    opening_shots = 0

    def __init__(self, settings: AfgSettings) -> None:
        self._shortest_period_s = self.period_s = 1 / settings.rate_hz
        self._drive: tuple[Burst, ...] = ()
        self._link = VisaLink(settings)
        try:
            self.identity = self._link.query("*IDN?")
            self._link.write("*CLS")
            self.off()
        except InstrumentError:
            self.close()
            raise

    def load(self, drive: tuple[Burst, ...], quiet_s: float) -> None:
        self.period_s = max(self._shortest_period_s, quiet_s)
        if drive == self._drive:
            return
        self._drive = ()
        # The channels share one record length, so their relative timing is all in the samples.
        record_s = float(f"{1.05 * max(burst.end_s for burst in drive):.3g}")
        time_s = np.arange(_POINTS) * record_s / _POINTS
        for channel, burst in enumerate(drive, 1):
            codes = np.rint(_MIDDLE_CODE * (1 + burst.volts(time_s) / burst.amplitude_v))
            self._link.write(f":DATA:DEF EMEM{channel},{_POINTS}")
            self._link.write_block(f":DATA:DATA EMEM{channel},", codes.astype(">u2").tobytes())
            self._send(
                f":SOUR{channel}:FUNC:SHAP EMEM{channel};:SOUR{channel}:FREQ {1 / record_s:.10G};"
                f":SOUR{channel}:VOLT:LEV:IMM:AMPL {2 * burst.amplitude_v:G};"
                f":SOUR{channel}:BURS:MODE TRIG;NCYC 1;STAT ON"
            )
        self._drive = drive

    def fire(self, shots: int) -> None:
        outputs = "".join(f":OUTP{channel + 1}:STAT ON;" for channel in range(len(self._drive)))
        self._send(f"{outputs}:TRIG:SEQ:TIM {self.period_s:G};SOUR TIM")

    def off(self) -> None:
        states = ":TRIG:SEQ:SOUR EXT;:OUTP1:STAT OFF;:OUTP2:STAT OFF;:OUTP1:STAT?;:OUTP2:STAT?"
        if any(self._link.query_numbers(states)):
            raise InstrumentError(f"{self._link.address}: AN OUTPUT IS STILL ON; switch it off")

    def close(self) -> None:
        self._link.close()

    def _send(self, commands: str) -> None:
        (status,) = self._link.query_numbers(f"{commands};*ESR?")
        if int(status) & _ERROR_BITS:
            error = self._link.query(":SYST:ERR?")
            raise InstrumentError(f"{self._link.address}: the generator refused a setting: {error}")
