"""A Tektronix scope's preamble and curve, for the part of a record that its DATa settings pick."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .digitiser import FULL_SCALE_DIVISIONS, Record
from .scpi import Refusal, block


class Selection:
    def __init__(self, values: dict[str, Any], record: Record | None, counts_from_start: bool):
        """With `counts_from_start`, XZERO is the first point's time and PT_OFF is zero."""
        source = values["DATa:SOUrce"]
        if record is None or not values[f"SELect:{source}"]:
            raise Refusal(2244, "Source waveform is not active")
        self.record, self._values = record, values
        self.scope_input = int(source[2:])
        first, last = sorted(
            min(values[f"DATa:{end}"], record.sequence.time.samples) for end in ("STARt", "STOP")
        )
        self.first, self.count = first - 1, last - first + 1
        first, last = sorted(
            min(values.get(f"DATa:FRAME{end}", 1), record.frames) for end in ("STARt", "STOP")
        )
        self.frames = slice(first - 1, last)
        self._width = values["WFMOutpre:BYT_Nr"]
        self._unsigned = values["WFMOutpre:BN_Fmt"] == "RP"
        time = record.sequence.time
        self._zero_index = (
            self.first if counts_from_start else math.ceil(-time.t0_s * time.sample_rate_hz)
        )

    def zero_s(self, frame: int) -> float:
        time = self.record.sequence.time
        return time.t0_s + (self._zero_index + self.record.late_by(frame)) / time.sample_rate_hz

    def preamble(self) -> dict[str, object]:
        sequence = self.record.sequence
        vertical = sequence.verticals[self.scope_input]
        half_range = 128 if self._width == 1 else 32768
        codes_per_division = half_range / FULL_SCALE_DIVISIONS
        return {
            "BIT_Nr": 8 * self._width,
            "ASC_Fmt": "INTeger",
            "WFId": f'"Ch{self.scope_input}, DC coupling, {sequence.time.samples} points"',
            "NR_Pt": self.count,
            "PT_Fmt": "Y",
            "PT_ORder": "LINear",
            "XUNit": '"s"',
            "XINcr": 1 / sequence.time.sample_rate_hz,
            "XZEro": self.zero_s(self.frames.start),
            "PT_Off": self._zero_index - self.first,
            "YUNit": '"V"',
            "YMUlt": vertical.volts_per_division / codes_per_division,
            "YOFf": vertical.position_divisions * codes_per_division + self._unsigned * half_range,
            "YZEro": vertical.offset_v,
            "NR_FR": self.frames.stop - self.frames.start,
            "DOMain": "TIMe",
        }

    def curve(self, codes: NDArray[np.int16], block_per_frame: bool) -> bytes:
        sent = (codes[self.frames].astype(np.int32) + self._unsigned * 32768) >> 8 * (
            2 - self._width
        )
        if self._values["WFMOutpre:ENCdg"] == "ASCii":
            return ",".join(map(str, sent.flat)).encode()
        order = ">" if self._values["WFMOutpre:BYT_Or"] == "MSB" else "<"
        packed = sent.astype(f"{order}{'u' if self._unsigned else 'i'}{self._width}")
        return b";".join(block(it.tobytes()) for it in (packed if block_per_frame else [packed]))
