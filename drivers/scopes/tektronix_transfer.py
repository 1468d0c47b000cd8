"""Fetches a finished record from a Tektronix scope, and scales it by its own preamble."""

import math
import re

import numpy as np

from ...models.signal.resampling import REACH_SAMPLES
from ...models.signal.timebase import TimeBase
from ..instrument import InstrumentError
from ..links.visa import VisaLink
from .role import Frames
from .tektronix_families import Family

# Of 128. The rail codes are not documented, and this is just inside five divisions.
_RAIL_CODE = 124
# Asked one by one, because the order of the fields in the whole preamble differs by model.
_PREAMBLE = ":WFMO:NR_P?;XIN?;PT_O?;YMU?;YOF?;YZE?;BYT_N?;XZE?"


class Transfer:
    def __init__(self, link: VisaLink, family: Family, wanted: TimeBase, rate_hz: float) -> None:
        self._link, self._family, self.wanted, self._rate_hz = link, family, wanted, rate_hz
        self._window = ""

    def fetch(self, scope_input: int, frames: int) -> Frames:
        source = f":DAT:SOU CH{scope_input};"
        self._window = self._window or self._find_window(source)
        query = f"{source}{self._window};{_PREAMBLE}"
        if frames > 1:
            # The sample clock is not locked to the trigger, so each frame has its own time zero.
            zeros = self._family.frame_zeros.format(scope_input=scope_input, frames=frames)
            query += f";:{zeros};:DAT:FRAMESTAR 1;FRAMESTOP {frames}"
        preamble, zeros_s = self._numbers(query, frames)
        samples, _, _, volts_per_code, zero_code, zero_v, width, _ = preamble
        time = self._time_base(preamble, zeros_s[0])
        block = self._link.query_blocks(":CURV?", int(width * samples) * frames)

        def to_volts(codes: np.ndarray) -> np.ndarray:
            return (codes.astype(np.float32) - zero_code) * volts_per_code + zero_v

        rail = _RAIL_CODE * 256 ** (width - 1)
        low_v, high_v = sorted(to_volts(np.array([-rail, rail])).tolist())
        volts = to_volts(np.frombuffer(block, f"<i{width:.0f}").reshape(frames, -1))
        return Frames(volts, time, (low_v, high_v), np.array(zeros_s) - zeros_s[0])

    def _numbers(self, query: str, frames: int) -> tuple[list[float], list[float]]:
        reply = ";".join(self._link.query_fields(query))
        try:
            numbers = [float(it) for it in re.split("[;,]", re.sub(r'"|\d+:', "", reply))]
        except ValueError:
            numbers = []
        if (
            len(numbers) != 8 + (frames if frames > 1 else 0)
            or not all(map(math.isfinite, numbers))
            or numbers[0] < 1
            or numbers[6] not in (1, 2)
        ):
            raise self._link.unexpected(query, reply)
        return numbers[:8], numbers[-frames:]

    def _find_window(self, source: str) -> str:
        """Only after an acquisition can the preamble be trusted to describe the new record."""
        preamble, (zero_s,) = self._numbers(f"{source}:DAT:STAR 1;STOP 1E10;{_PREAMBLE}", 1)
        record, wanted = self._time_base(preamble, zero_s), self.wanted
        margin_s = (REACH_SAMPLES + 1) / wanted.sample_rate_hz
        window = record.between(wanted.t0_s - margin_s, wanted.end_s + margin_s)
        return f":DAT:STAR {window.start + 1};STOP {window.stop}"

    def _time_base(self, preamble: list[float], zero_s: float) -> TimeBase:
        samples, interval_s, zero_index = preamble[:3]
        # The interval is printed to five or so digits.
        if not math.isclose(interval_s * self._rate_hz, 1, rel_tol=1e-4):
            raise InstrumentError(
                f"{self._link.address}: the record's samples are {interval_s:g} s apart, not "
                f"{1 / self._rate_hz:g} s; it is an old one, or someone is at the panel"
            )
        t0_s = zero_s - zero_index / self._rate_hz
        time = TimeBase(sample_rate_hz=self._rate_hz, samples=int(samples), t0_s=t0_s)
        if not time.covers(self.wanted):
            raise InstrumentError(
                f"{self._link.address}: the scope gives {time.t0_s:.4g} to {time.end_s:.4g} s, "
                f"but {self.wanted.t0_s:.4g} to {self.wanted.end_s:.4g} s is needed"
            )
        return time
