"""A Tektronix DPO5054B, as far as its remote commands go."""

import math
import re
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from ...models.signal.timebase import TimeBase
from .bench import Bench
from .device import SIMULATED
from .digitiser import FULL_SCALE_DIVISIONS, Digitiser, Record, Sequence, Vertical
from .scpi import (
    Refusal,
    ScpiDevice,
    block,
    choice,
    number,
    short_form,
    switch,
    whole,
    within,
)

INPUTS = (1, 2, 3, 4)
_CHANNELS = [f"CH{scope_input}" for scope_input in INPUTS]
_RATES_HZ = [step * 10.0**power for power in range(2, 10) for step in (1, 2, 2.5, 5)]
_FASTFRAME_BLIND_S, _SINGLE_BLIND_S = 0.4, 0.02
_ENCODINGS = {"RIBinary": ">i", "SRIbinary": "<i", "RPBinary": ">u", "SRPbinary": "<u"}


def _offered_rate_hz(argument: str) -> float:
    wanted_hz = max(number(argument), 1)
    return min(_RATES_HZ, key=lambda rate_hz: abs(math.log(rate_hz / wanted_hz)))


# Each setting's parser and first value, some as awkward as the last user may have left them.
_SETTINGS: dict[str, tuple[Callable[[str], Any], Any]] = {
    "HEADer": (switch, True),
    "VERBose": (switch, True),
    "ACQuire:MODe": (choice("SAMple"), "SAMple"),
    "ACQuire:STOPAfter": (choice("RUNSTop", "SEQuence"), "RUNSTop"),
    "HORizontal:MODE": (choice("AUTO", "CONStant", "MANual"), "AUTO"),
    "HORizontal:MODE:SAMPLERate": (_offered_rate_hz, 2.5e9),
    "HORizontal:MODE:RECOrdlength": (whole(1000, 25_000_000), 1000),
    "HORizontal:POSition": (whole(0, 100), 50),
    "HORizontal:MAIn:DELay:MODe": (switch, True),
    "HORizontal:FASTframe:STATE": (switch, False),
    "HORizontal:FASTframe:COUNt": (whole(2, 10_000), 2),
    "HORizontal:FASTframe:SUMFrame": (choice("NONe"), "NONe"),
    "HORizontal:FASTframe:SEQuence": (choice("FIRst"), "FIRst"),
    "TRIGger:A:TYPe": (choice("EDGE"), "EDGE"),
    "TRIGger:A:MODe": (choice("AUTO", "NORMal"), "AUTO"),
    "TRIGger:A:EDGE:SOUrce": (choice("AUXiliary", *_CHANNELS), "CH1"),
    "TRIGger:A:EDGE:SLOpe": (choice("RISe", "FALL"), "RISe"),
    "TRIGger:AUXLevel": (within(-8, 8), 0.0),
    "DATa:SOUrce": (choice(*_CHANNELS), "CH1"),
    "DATa:ENCdg": (choice(*_ENCODINGS), "RIBinary"),
    "DATa:STARt": (whole(1, 10**9), 1),
    "DATa:STOP": (whole(1, 10**9), 500),
    "DATa:FRAMESTARt": (whole(1, 10**9), 1),
    "DATa:FRAMESTOP": (whole(1, 10**9), 1),
    "WFMOutpre:BYT_Nr": (whole(1, 2), 1),
}
for _channel in _CHANNELS:
    _SETTINGS |= {
        f"SELect:{_channel}": (switch, _channel == "CH1"),
        f"{_channel}:SCAle": (within(1e-3, 10), 0.1),
        f"{_channel}:POSition": (within(-5, 5), 1.0),
        f"{_channel}:OFFSet": (within(-10, 10), 0.0),
        f"{_channel}:COUPling": (choice("AC", "DC"), "DC"),
        f"{_channel}:TERmination": (lambda text: 50.0 if number(text) < 1e3 else 1e6, 1e6),
        f"TRIGger:A:LEVel:{_channel}": (number, 0.0),
    }

_PREAMBLE_FIELDS = ("NR_Pt", "XINcr", "XZEro", "PT_Off", "YMUlt", "YOFf", "YZEro")


class SimulatedTektronix(ScpiDevice):
    def __init__(self, bench: Bench) -> None:
        super().__init__(bench, f"TEKTRONIX,DPO5054B,{SIMULATED},CF:91.1CT FV:10.8.3")
        self.digitiser = digitiser = Digitiser(bench)
        self.values = {name: initial for name, (_, initial) in _SETTINGS.items()}
        self._released: list[Refusal] = []
        for name in _SETTINGS:
            self.on(name, partial(self._set, name))
            self.on(f"{name}?", partial(self._get, name))
        for field in _PREAMBLE_FIELDS:
            self.on(f"WFMOutpre:{field}?", partial(self._preamble_field, field))
        self.on("ACQuire:STATE", self._run_or_stop)
        self.on("ACQuire:STATE?", lambda _: self._spell(self._poll_running()))
        self.on("BUSY?", lambda _: self._spell(self._poll_running()))
        self.on("TRIGger:A:READY?", self._poll_ready)
        self.on("ACQuire:NUMACq?", lambda _: str(digitiser.triggers))
        self.on("ACQuire:NUMFRAMESACQuired?", lambda _: str(digitiser.triggers))
        self.on("CURVe?", lambda _: self._curve())
        self.on("ALLEv?", lambda _: self._events())
        self._asked_if_ready = False

    def answer(self, message: str) -> bytes:
        self._asked_if_ready = False
        return super().answer(message)

    def heading(self, name: str) -> bytes:
        if name.startswith("*") or not self.values["HEADer"]:
            return b""
        return f":{self._spell(re.sub(r'[][?]', '', name))} ".encode()

    def read_status(self) -> str:
        self._released, self.errors = self.errors[:32], []
        return super().read_status()

    def sequence(self) -> Sequence:
        values = self.values
        rate_hz, length = (values[f"HORizontal:MODE:{it}"] for it in ("SAMPLERate", "RECOrdlength"))
        delayed = values["HORizontal:MAIn:DELay:MODe"]
        before = round(length * (50 if delayed else values["HORizontal:POSition"]) / 100)
        source = short_form(values["TRIGger:A:EDGE:SOUrce"])
        fastframe = values["HORizontal:FASTframe:STATE"]
        return Sequence(
            # The sample clock is not locked to the trigger.
            time=TimeBase(sample_rate_hz=rate_hz, samples=length, t0_s=(0.25 - before) / rate_hz),
            verticals={
                it: Vertical(*(values[f"CH{it}:{key}"] for key in ("SCAle", "POSition", "OFFSet")))
                for it in INPUTS
            },
            frames=values["HORizontal:FASTframe:COUNt"] if fastframe else 1,
            trigger_source=source,
            trigger_level_v=values.get(f"TRIGger:A:LEVel:{source}", values["TRIGger:AUXLevel"]),
            blind_s=_FASTFRAME_BLIND_S if fastframe else _SINGLE_BLIND_S,
        )

    def _set(self, name: str, argument: str) -> None:
        if name == "HORizontal:MODE:RECOrdlength" and self.values["HORizontal:MODE"] != "MANual":
            raise Refusal(221, "Settings conflict")
        self.values[name] = _SETTINGS[name][0](argument)

    def _get(self, name: str, _: str) -> str:
        return self._spell(self.values[name])

    def _spell(self, value: object) -> str:
        if isinstance(value, str):
            return value.upper() if self.values["VERBose"] else short_form(value)
        return f"{value:.9E}" if isinstance(value, float) else f"{value:d}"

    def _run_or_stop(self, argument: str) -> None:
        word = argument.upper()
        if word == "RUN" or (word != "STOP" and switch(word)):
            self.digitiser.run(self.sequence())
        else:
            self.digitiser.stop()

    def _poll_ready(self, _: str) -> str:
        self._asked_if_ready = True
        return self._spell(self.digitiser.poll_ready())

    def _poll_running(self) -> bool:
        # A client that is still asking for readiness is not yet waiting for the shots.
        if self._asked_if_ready:
            return self.digitiser.running is not None
        return self.digitiser.poll_running() or self.values["ACQuire:STOPAfter"] == "RUNSTop"

    def _selection(self) -> tuple[Record, int, int, int]:
        """The record, input, first sample and number of samples that a transfer would give."""
        source, record = self.values["DATa:SOUrce"], self.digitiser.held
        if record is None or not self.values[f"SELect:{source}"]:
            raise Refusal(2244, "Source waveform is not active")
        first, last = sorted(
            min(self.values[f"DATa:{end}"], record.sequence.time.samples)
            for end in ("STARt", "STOP")
        )
        return record, int(source[2:]), first - 1, last - first + 1

    def _preamble_field(self, field: str, _: str) -> str:
        record, scope_input, first, count = self._selection()
        time, vertical = record.sequence.time, record.sequence.verticals[scope_input]
        half_range = 128 if self.values["WFMOutpre:BYT_Nr"] == 1 else 32768
        codes_per_division = half_range / FULL_SCALE_DIVISIONS
        unsigned = "u" in _ENCODINGS[self.values["DATa:ENCdg"]]
        trigger_index = math.ceil(-time.t0_s * time.sample_rate_hz)
        fields = {
            "NR_Pt": count,
            "XINcr": 1 / time.sample_rate_hz,
            "XZEro": time.t0_s + trigger_index / time.sample_rate_hz,
            "PT_Off": trigger_index - first,
            "YMUlt": vertical.volts_per_division / codes_per_division,
            "YOFf": vertical.position_divisions * codes_per_division + unsigned * half_range,
            "YZEro": vertical.offset_v,
        }
        return self._spell(fields[field])

    def _curve(self) -> bytes:
        codes = self.digitiser.codes(*self._selection())
        first, last = (min(self.values[f"DATa:FRAME{it}"], len(codes)) for it in ("STARt", "STOP"))
        width, encoding = self.values["WFMOutpre:BYT_Nr"], _ENCODINGS[self.values["DATa:ENCdg"]]
        chosen = codes[first - 1 : last].astype(np.int32) + ("u" in encoding) * 32768
        return block((chosen >> 8 * (2 - width)).astype(f"{encoding}{width}").tobytes())

    def _events(self) -> str:
        released, self._released = self._released, []
        events = ",".join(f'{event.code},"{event.text}"' for event in released)
        return events or '0,"No events to report - queue empty"'


def simulate(bench: Bench, name: str, settings: object) -> SimulatedTektronix:
    return SimulatedTektronix(bench)
