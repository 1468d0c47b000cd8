"""Tektronix .isf: a preamble and a block, as the scope would send them, once per record."""

import re
from pathlib import Path

import numpy as np

from .. import limits
from ..recording import Channel
from .units import require_voltage_trace

_CURVE = re.compile(rb":CURVE? #([1-9])", re.IGNORECASE)
_FIELD = re.compile(r'\b(\w+) +("[^"]*"|[^;]*)')
# Keys are written long or short, so they are known by their short forms.
_KEYS = re.compile(r"BYT_N|BN_F|BYT_O|ENC|WFI|NR_P|PT_F|PT_O|XUN|XIN|XZE|YUN|YMU|YOF|YZE")
_LONGEST_PREAMBLE = 10_000
_SAMPLE_TYPES = {"RI": "i", "RP": "u", "FP": "f"}


def read(file: Path) -> list[Channel]:
    limits.require_file_size(file)
    data = file.read_bytes()
    channels, start = [], 0
    while curve := _CURVE.search(data, start):
        if curve.start() - start > _LONGEST_PREAMBLE:
            raise ValueError("its preamble is damaged; save it again")
        fields = {
            key[0]: value.strip('" ')
            for name, value in _FIELD.findall(data[start : curve.start()].decode("latin-1").upper())
            if (key := _KEYS.match(name))
        }
        first = curve.end() + int(curve[1])
        if not (size := data[curve.end() : first]).isdigit():
            raise ValueError("the length of its :CURVE block is damaged; copy it again")
        start = first + int(size)
        if start > len(data):
            raise ValueError(f"is cut short: {start - len(data)} bytes are missing; copy it again")
        try:
            channels += _channels(fields, data[first:start])
        except (KeyError, TypeError, ZeroDivisionError) as error:
            raise ValueError(f"its preamble is damaged ({error}); save it again") from None
    if not channels:
        raise ValueError("has no binary :CURVE block; save it again as .isf")
    if data[start:].strip(b"\0\r\n; "):
        raise ValueError("is cut short, or longer than its :CURVE block says; copy it again")
    return channels


def _channels(fields: dict[str, str], block: bytes) -> list[Channel]:
    require_voltage_trace(fields.get("XUN", "s"), fields.get("YUN", "V"))
    order = "<" if fields["BYT_O"] == "LSB" else ">"
    codes = np.frombuffer(block, f"{order}{_SAMPLE_TYPES[fields['BN_F']]}{int(fields['BYT_N'])}")
    zero_code, volts_per_code, zero_v = (float(fields[key]) for key in ("YOF", "YMU", "YZE"))
    volts = (codes.astype(float) - zero_code) * volts_per_code + zero_v
    interval_s = float(fields["XIN"])
    t0_s = float(fields.get("XZE", 0)) - float(fields.get("PT_O", 0)) * interval_s
    name = fields.get("WFI", "").partition(",")[0] or "CH1"
    if fields.get("PT_F", "Y").startswith("ENV"):
        pairs = volts.reshape(1, -1, 2)
        return [
            Channel(f"{name} {end}", values, 0.5 / interval_s, t0_s, peak_detected=True)
            for end, values in (("min", pairs.min(axis=2)), ("max", pairs.max(axis=2)))
        ]
    if len(codes) != int(fields.get("NR_P", len(codes))):
        raise ValueError(f"has {len(codes)} of {fields['NR_P']} samples; save it again")
    return [Channel(name, volts[None], 1 / interval_s, t0_s)]
