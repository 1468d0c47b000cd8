"""One model of each Tektronix family: its settings, and what it rounds them to."""

import math
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import partial

from .scpi import Knobs, choice, number, switch, whole, within

INPUTS = (1, 2, 3, 4)
CHANNELS = [f"CH{scope_input}" for scope_input in INPUTS]

RATE, LENGTH = "HORizontal:MODE:SAMPLERate", "HORizontal:MODE:RECOrdlength"
DELAYED, AUX_LEVEL = "HORizontal:DELay:MODe", "TRIGger:AUXLevel"
FASTFRAME = "HORizontal:FASTframe"

_COMMON_START = "BYT_Nr BIT_Nr ENCdg BN_Fmt"
_COMMON_END = "XUNit XINcr XZEro PT_Off YUNit YMUlt YOFf YZEro"


@dataclass(frozen=True)
class Model:
    name: str
    firmware: str
    bits: int
    preamble: str
    """The order of the fields in `WFMOutpre?`."""
    spellings: dict[str, str]
    """Its own headers for settings that are kept under another family's."""


MODELS = {
    "dpo5000": Model(
        "DPO5054B",
        "10.8.3",
        8,
        f"{_COMMON_START} BYT_Or WFId NR_Pt PT_Fmt {_COMMON_END} NR_FR",
        {DELAYED: "HORizontal:MAIn:DELay:MODe"},
    ),
    "mso456": Model(
        "MSO64B",
        "1.44.3",
        12,
        f"{_COMMON_START} ASC_Fmt BYT_Or WFId NR_Pt PT_Fmt PT_ORder {_COMMON_END} DOMain",
        {f"SELect:{it}": f"DISplay:GLObal:{it}:STATE" for it in CHANNELS},
    ),
    "mdo3000": Model(
        "DPO4104B",
        "3.22",
        8,
        f"{_COMMON_START} BYT_Or WFId NR_Pt PT_Fmt PT_ORder {_COMMON_END}",
        {
            RATE: "HORizontal:SAMPLERate",
            LENGTH: "HORizontal:RECOrdlength",
            AUX_LEVEL: "TRIGger:A:LEVel:AUXin",
        },
    ),
}


def knobs_of(family: str, quirks: Collection[str]) -> Knobs:
    """Some first values are as awkward as the last user may have left them."""
    aux = [] if "no_aux_input" in quirks else ["AUX" if family == "mdo3000" else "AUXiliary"]
    averages = [2**power for power in range(1, 10)]
    in_powers = family == "mdo3000" or "averages_in_powers_of_two" in quirks
    knobs: Knobs = {
        "HEADer": (switch, True),
        "VERBose": (switch, False),
        "ACQuire:MODe": (choice("SAMple", "AVErage", "PEAKdetect", "HIRes"), "PEAKdetect"),
        "ACQuire:NUMAVg": (_offered(averages, quirks) if in_powers else whole(2, 10_000), 16),
        "ACQuire:STOPAfter": (choice("RUNSTop", "SEQuence"), "RUNSTop"),
        "HORizontal:POSition": (whole(0, 100), 50),
        DELAYED: (switch, True),
        "TRIGger:A:TYPe": (choice("EDGE"), "EDGE"),
        "TRIGger:A:MODe": (choice("AUTO", "NORMal"), "AUTO"),
        "TRIGger:A:EDGE:SOUrce": (choice(*aux, *CHANNELS), "CH1"),
        "TRIGger:A:EDGE:SLOpe": (choice("RISe", "FALL"), "RISe"),
        AUX_LEVEL: (within(-8, 8), 0.0),
        "DATa:SOUrce": (choice(*CHANNELS), "CH1"),
        "DATa:STARt": (whole(1, 10**9), 1),
        "DATa:STOP": (whole(1, 10**9), 500),
        "WFMOutpre:ENCdg": (choice("ASCii", "BINary"), "BINary"),
        "WFMOutpre:BN_Fmt": (choice("RI", "RP"), "RI"),
        "WFMOutpre:BYT_Or": (choice("MSB", "LSB"), "MSB"),
        "WFMOutpre:BYT_Nr": (whole(1, 2), 1),
    }
    scales = within(0.01, 1) if "few_vertical_scales" in quirks else within(1e-3, 10)
    for channel in CHANNELS:
        knobs |= {
            f"SELect:{channel}": (switch, channel == "CH1"),
            f"{channel}:SCAle": (scales, 0.1),
            f"{channel}:POSition": (within(-5, 5), 1.0),
            f"{channel}:OFFSet": (within(-10, 10), 0.0),
            f"{channel}:COUPling": (choice("AC", "DC", "GND"), "DC"),
            f"{channel}:TERmination": (lambda text: 50.0 if number(text) < 1e3 else 1e6, 1e6),
            f"{channel}:BANdwidth": (partial(_bandwidth_hz, family), 5e8),
            f"TRIGger:A:LEVel:{channel}": (number, 0.0),
        }
    if "few_settings" not in quirks:
        knobs |= _distorting_knobs(family, left_on="left_as_last_used" in quirks)
    return knobs | _horizontal_knobs(family, quirks)


def _distorting_knobs(family: str, left_on: bool) -> Knobs:
    """Each changes a record's volts or times, and leaves no trace in its preamble."""
    knobs: Knobs = {
        "TRIGger:B:STATE": (switch, left_on),
        "TRIGger:A:EDGE:COUPling": (choice("DC", "HFRej"), "HFRej" if left_on else "DC"),
    }
    gain = "PRObe:GAIN" if family == "mdo3000" else "PROBEFunc:EXTAtten"
    for channel in CHANNELS:
        knobs |= {
            f"{channel}:INVert": (switch, left_on),
            f"{channel}:DESKew": (within(-125e-9, 125e-9), 75e-9 * left_on),
            f"{channel}:{gain}": (within(1e-10, 1e10), 0.5 if left_on else 1.0),
        }
    return knobs


def _horizontal_knobs(family: str, quirks: Collection[str]) -> Knobs:
    if family == "mdo3000":
        return {
            LENGTH: (_offered([10**power for power in range(3, 8)], quirks), 10_000),
            "HORizontal:SCAle": (_offered(_decades((1, 2, 4), -9, 3), quirks), 4e-6),
        }
    sparse = family == "mso456" or "no_20_ms_per_s" in quirks
    rates_hz = _decades((1.25, 2.5, 3.125, 6.25) if sparse else (1, 2, 2.5, 5), 2, 10)
    lengths = [round(it) for it in _decades((1, 2.5, 5), 3, 8)]
    in_steps = "lengths_in_steps" in quirks
    knobs: Knobs = {
        "HORizontal:MODE": (choice("AUTO", "MANual"), "AUTO"),
        RATE: (_offered(rates_hz, quirks), 2.5e9),
        LENGTH: (_offered(lengths, quirks) if in_steps else whole(1000, 62_500_000), 1000),
        f"{FASTFRAME}:STATE": (switch, False),
        f"{FASTFRAME}:COUNt": (whole(1, 4 if "few_frames" in quirks else 20_000), 2),
        f"{FASTFRAME}:SUMFrame": (choice("NONe", "AVErage"), "AVErage"),
        "DATa:FRAMESTARt": (whole(1, 10**9), 1),
        "DATa:FRAMESTOP": (whole(1, 10**9), 1),
    }
    if family == "dpo5000":
        knobs[f"{FASTFRAME}:SEQuence"] = (choice("FIRst", "LAST"), "LAST")
    return knobs


def _decades(steps: Sequence[float], first: int, last: int) -> list[float]:
    return [float(f"{step}e{power}") for power in range(first, last) for step in steps]


def _offered(values: Sequence[float], quirks: Collection[str]) -> Callable[[str], float]:
    def parse(argument: str) -> float:
        wanted = max(number(argument), values[0])
        if "rounds_down" in quirks:
            return max(it for it in values if it <= wanted * (1 + 1e-9))
        return min(values, key=lambda it: abs(math.log(it / wanted)))

    return parse


def _bandwidth_hz(family: str, argument: str) -> float:
    if argument[:1].isalpha():
        words = ("TWEnty", "FULl") if family == "dpo5000" else ("FULl",)
        return 2e7 if choice(*words)(argument) == "TWEnty" else 5e8
    return 2e7 if number(argument) < 1e8 else 5e8
