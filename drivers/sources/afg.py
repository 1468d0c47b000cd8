"""Tektronix AFG3000C and AFG31000 generators, playing uploaded bursts from their own timer."""

import re

import numpy as np
from pydantic import Field, PositiveFloat

from ...models.errors import BadInput
from ...models.physics.tonebursts import Burst
from ..instrument import InstrumentError
from ..links import readback
from ..links.readback import About, Named, Values
from ..links.visa import VisaLink, VisaSettings

_MODEL = re.compile(r"TEKTRONIX, *AFG3(?:(\d\d)([12])C|1(\d\d)([12])),")
_POINTS, _MOST_POINTS, _POINTS_PER_CYCLE = 4000, 131072, 32
_MIDDLE_CODE = 8191
_ERRORS = ":SYST:ERR?"


class AfgSettings(VisaSettings):
    rate_hz: PositiveFloat = 50.0
    """Shots per second, at most."""
    load_ohm: float | None = Field(None, ge=1, le=10_000)
    """What each output drives. The default, a high impedance, can never give more than asked."""


class AfgGenerator:
    Settings = AfgSettings
    opening_shots = 0

    def __init__(self, settings: AfgSettings) -> None:
        self._settings = settings
        self.period_s = 1 / settings.rate_hz
        self._drive: tuple[Burst, ...] = ()
        self._watched: Values = {}
        self._uploaded: dict[int, bytes] = {}
        self._memories: dict[int, str] = {}
        self._limits_v: dict[int, float] = {}
        self._link = VisaLink(settings)
        self.identity = self._link.identity
        try:
            if not (model := _MODEL.match(self.identity.upper())):
                raise BadInput(
                    f"{settings.address} is {self.identity!r}, not an AFG3000C or AFG31000; "
                    "check the address"
                )
            self._is_31000 = model[3] is not None
            self._channels = range(1, int(model[2] or model[4]) + 1)
            self.off()
        except (BadInput, InstrumentError):
            self.close()
            raise

    def load(self, drive: tuple[Burst, ...], quiet_s: float) -> None:
        if not 1 <= len(drive) <= len(self._channels):
            raise BadInput(
                f"{self._link.address}: the station drives {len(drive)} channels, and this "
                f"generator has {len(self._channels)}; change the station or instruments.source"
            )
        # The channels share one record length, so their relative timing is all in the samples.
        record_s = 1.05 * max(burst.end_s for burst in drive)
        self.period_s = max(1 / self._settings.rate_hz, quiet_s, 1.1 * record_s)
        if drive == self._drive:
            return
        self._drive = ()
        if not self._memories:
            self._prepare()
        records = {number: self._codes(number, it, record_s) for number, it in enumerate(drive, 1)}
        # Last to first, since the second channel's record may pass through the first's memory.
        for channel, codes in reversed(records.items()):
            self._upload(channel, codes)
        values: dict[str, bool | Named | About] = {}
        for channel, burst in enumerate(drive, 1):
            span_v, memory = 2 * burst.amplitude_v, self._memories[channel]
            values |= {
                # The first memory may be said back without its number.
                f"SOUR{channel}:FUNC:SHAP": Named(memory, memory.removesuffix("1")),
                f"SOUR{channel}:FREQ": About(1 / record_s, 1e-6 / record_s),
                f"SOUR{channel}:VOLT:LEV:IMM:AMPL": About(span_v, 0.005 * span_v + 1e-4),
                f"SOUR{channel}:BURS:STAT": True,
            }
        readback.apply(self._link, values, _ERRORS)
        self._drive, self._watched = drive, values

    def fire(self, shots: int) -> None:
        if not self._drive:
            raise InstrumentError(f"{self._link.address}: no burst is loaded")
        # Someone at the panel may have changed the burst since it was loaded, or made it endless.
        replies = self._link.query_fields(readback.queries(self._watched))
        readback.confirm(self._link, self._watched, replies)
        outputs = {f"OUTP{channel + 1}:STAT": True for channel in range(len(self._drive))}
        timer = {"TRIG:SEQ:TIM": About(self.period_s, 0.005 * self.period_s)}
        self._switch({**outputs, **timer, "TRIG:SEQ:SOUR": "TIM"})

    def off(self) -> None:
        # Left on its timer, it would burst the moment an output is switched on.
        outputs = {f"OUTP{channel}:STAT": False for channel in self._channels}
        try:
            self._switch({**outputs, "TRIG:SEQ:SOUR": "EXT"})
        except InstrumentError as error:
            raise InstrumentError(f"AN OUTPUT MAY STILL BE ON; switch it off. {error}") from error

    def close(self) -> None:
        self._link.close()

    def _switch(self, values: Values) -> None:
        """Sets and reads back in one round trip, as this is done for every path."""
        replies = self._link.query_fields(f"{readback.commands(values)};{readback.queries(values)}")
        readback.confirm(self._link, values, replies)

    def _prepare(self) -> None:
        """Undoes whatever was left that would change a burst, but keeps the voltage limits."""
        link, load_ohm = self._link, self._settings.load_ohm
        if len(self._channels) == 2:
            readback.apply(link, {"SOUR1:FREQ:CONC": False, "SOUR1:VOLT:CONC": False}, _ERRORS)
        for channel in self._channels:
            source = f"SOUR{channel}"
            values: Values = {
                f"OUTP{channel}:IMP": load_ohm or Named("INF", 9.9e37),
                f"OUTP{channel}:POL": "NORM",
                f"{source}:VOLT:UNIT": "VPP",
                f"{source}:VOLT:LEV:IMM:OFFS": 0,
                # Neither noise nor DC, which have no phase and cannot burst.
                f"{source}:FUNC:SHAP": "SIN",
                f"{source}:PHAS:ADJ": 0,
                f"{source}:BURS:MODE": "TRIG",
                f"{source}:BURS:NCYC": 1,
                f"{source}:BURS:TDEL": 0,
                f"{source}:BURS:STAT": True,
            }
            readback.apply(link, values, _ERRORS)
            low_v, high_v = link.query_numbers(f":{source}:VOLT:LIM:LOW?;HIGH?")
            self._limits_v[channel] = min(-low_v, high_v)
        self._memories = {1: "EMEM1" if self._is_31000 else "EMEM", 2: self._second_memory()}

    def _second_memory(self) -> str:
        if self._is_31000 or len(self._channels) == 1:
            return "EMEM2"
        # Some have one edit memory. Flash is then the only other place, so it is the last resort.
        has_second = readback.accepts(self._link, f":DATA:DEF EMEM2,{_POINTS}")
        self._link.write("*CLS")
        return "EMEM2" if has_second else "USER4"

    def _codes(self, channel: int, burst: Burst, record_s: float) -> bytes:
        place = f"{self._link.address}: channel {channel}"
        if burst.amplitude_v > self._limits_v[channel] * (1 + 1e-6):
            raise BadInput(
                f"{place} is limited to {self._limits_v[channel]:g} V, and the burst peaks at "
                f"{burst.amplitude_v:g} V; lower the amplitude, or raise the generator's limit"
            )
        points = max(_POINTS, round(_POINTS_PER_CYCLE * burst.frequency_hz * record_s))
        if points > _MOST_POINTS:
            raise BadInput(f"{place} cannot hold so long a burst; use fewer cycles or less delay")
        shape = burst.volts(np.arange(points) * record_s / points) / burst.amplitude_v
        return bytes(np.rint(_MIDDLE_CODE * (1 + shape)).astype(">u2").tobytes())

    def _upload(self, channel: int, codes: bytes) -> None:
        # A sweep changes only the rate at which the same record is played.
        if self._uploaded.get(channel) == codes:
            return
        link, memory = self._link, self._memories[channel]
        editing = 1 if memory.startswith("USER") else channel
        edited = self._memories[editing]
        self._uploaded[channel] = self._uploaded[editing] = b""
        link.write(f":DATA:DEF {edited},{len(codes) // 2}")
        link.write_block(f":DATA:DATA {edited},", codes)
        if link.query_blocks(f":DATA:DATA? {edited}", len(codes)) != codes:
            raise InstrumentError(
                f"{link.address}: {edited} does not hold what was sent: {link.query(_ERRORS)}"
            )
        if edited != memory and not readback.accepts(link, f":DATA:COPY {memory},{edited}"):
            raise InstrumentError(f"{link.address}: cannot fill {memory}: {link.query(_ERRORS)}")
        self._uploaded[channel] = codes
