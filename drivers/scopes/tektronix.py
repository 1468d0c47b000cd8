"""The Tektronix DPO5000B, taking each shot as one FastFrame frame."""

import math
from typing import Literal

import numpy as np

from ...models.signal.timebase import TimeBase
from ..instrument import InstrumentError, wait_until
from ..links.visa import VisaLink, VisaSettings
from .role import Capture, Frames, Trigger

_DIVISIONS_EACH_WAY = 5
_SHORTEST_RECORD = 1000
# 8-bit samples fill the high byte, so this is the highest code that every mode can reach.
_RAIL_CODE = 127 * 256
_ERROR_BITS = 4 | 8 | 16 | 32
# Asked one by one, because the order of the fields in the whole preamble differs by model.
_PREAMBLE = ":WFMO:NR_P?;XIN?;XZE?;PT_O?;YMU?;YOF?;YZE?"


class TektronixSettings(VisaSettings):
    termination_ohm: Literal[50, 1_000_000] = 1_000_000
    coupling: Literal["AC", "DC"] = "DC"


class TektronixScope:
    Settings = TektronixSettings

    def __init__(self, settings: TektronixSettings) -> None:
        self._settings = settings
        self._link = VisaLink(settings)
        self._capture: Capture | None = None
        self._window_is_set = False
        try:
            self.identity = self._link.query("*IDN?")
            if not self.identity.upper().startswith("TEKTRONIX,"):
                raise InstrumentError(
                    f"{settings.address} is {self.identity!r}, not a Tektronix scope"
                )
            # *RST leaves these alone, and the last user may have changed them.
            self._link.write("*CLS;:HEAD OFF;:VERB ON")
        except InstrumentError:
            self.close()
            raise

    def configure(self, capture: Capture) -> None:
        before = self._capture
        if capture == before:
            return
        commands = [":ACQ:STATE STOP"]
        if before is None:
            commands += [":ACQ:MOD SAM;STOPA SEQ", ":DAT:ENC SRI", ":WFMO:BYT_N 2"]
        if before is None or capture.trigger != before.trigger:
            commands += _trigger_commands(capture.trigger)
        if before is None or capture.time != before.time:
            commands += _horizontal_commands(capture.time)
            self._window_is_set = False
        for number, range_v in capture.range_v.items():
            commands += self._vertical_commands(number, range_v)
        commands += _frame_commands(capture.frames)

        self._capture = None
        (status,) = self._link.query_numbers(";".join([*commands, "*ESR?"]))
        if int(status) & _ERROR_BITS:
            events = self._link.query(":ALLEV?")
            raise InstrumentError(f"{self._link.address}: the scope refused a setting: {events}")
        self._capture = capture

    def arm(self) -> None:
        self._link.write(":ACQ:STATE RUN")
        # A free-running source can finish the sequence before the scope is seen to be ready.
        wait_until(
            lambda: self._link.query_numbers(":TRIG:A:READY?;:ACQ:STATE?") != [0, 1],
            self._settings.timeout_s,
            f"{self._link.address}: the scope did not become ready",
        )

    def wait(self, timeout_s: float) -> None:
        wait_until(
            lambda: self._link.query_numbers(":ACQ:STATE?") == [0],
            timeout_s,
            f"{self._link.address}: no trigger; check the sync cable and acquisition.trigger",
        )
        frames = self._configured.frames
        # Stopped by hand, a scope also reads as done, and would serve an old record.
        (taken,) = self._link.query_numbers(":ACQ:NUMFRAMESACQ?" if frames > 1 else ":ACQ:NUMAC?")
        if taken < frames:
            raise InstrumentError(
                f"{self._link.address}: the scope stopped after {taken:.0f} of {frames} shots"
            )

    def fetch(self, scope_input: int) -> Frames:
        source = f":DAT:SOU CH{scope_input};"
        if not self._window_is_set:
            self._select_window(source)
        preamble = self._link.query_numbers(source + _PREAMBLE)
        time = self._time_base(preamble)
        volts_per_code, zero_code, zero_v = preamble[4:]
        frames = self._configured.frames
        block = self._link.query_blocks(":CURV?", 2 * frames * time.samples)

        def to_volts(codes: np.ndarray) -> np.ndarray:
            return (codes.astype(np.float32) - zero_code) * volts_per_code + zero_v

        low_v, high_v = sorted(to_volts(np.array([-_RAIL_CODE, _RAIL_CODE])).tolist())
        volts = to_volts(np.frombuffer(block, "<i2").reshape(frames, -1))
        return Frames(volts, time, (low_v, high_v))

    def close(self) -> None:
        self._link.close()

    @property
    def _configured(self) -> Capture:
        if self._capture is None:
            raise RuntimeError("configure the scope first")
        return self._capture

    def _select_window(self, source: str) -> None:
        """Only after an acquisition can the preamble be trusted to describe the new record."""
        whole = f"{source}:DAT:STAR 1;STOP 1E10;{_PREAMBLE}"
        record, wanted = self._time_base(self._link.query_numbers(whole)), self._configured.time
        first = round((wanted.t0_s - record.t0_s) * record.sample_rate_hz)
        count = round(wanted.samples * record.sample_rate_hz / wanted.sample_rate_hz)
        if first < 0 or first + count > record.samples:
            raise InstrumentError(
                f"{self._link.address}: the scope records from {record.t0_s:.4g} to "
                f"{record.end_s:.4g} s, but {wanted.t0_s:.4g} to {wanted.end_s:.4g} s is needed"
            )
        self._link.write(f":DAT:STAR {first + 1};STOP {first + count}")
        self._window_is_set = True

    def _time_base(self, preamble: list[float]) -> TimeBase:
        samples, interval_s, zero_s, zero_index = preamble[:4]
        if not (samples >= 1 and interval_s > 0):
            raise InstrumentError(f"{self._link.address}: the scope holds no record")
        rate_hz, wanted_hz = 1 / interval_s, self._configured.time.sample_rate_hz
        # The interval is printed to five or so digits.
        rate_hz = wanted_hz if math.isclose(rate_hz, wanted_hz, rel_tol=5e-5) else rate_hz
        return TimeBase(
            sample_rate_hz=rate_hz, samples=int(samples), t0_s=zero_s - zero_index / rate_hz
        )

    def _vertical_commands(self, number: int, range_v: float) -> list[str]:
        settings = self._settings
        return [
            f":SEL:CH{number} ON",
            f":CH{number}:TER {settings.termination_ohm};COUP {settings.coupling};POS 0;OFFS 0",
            f":CH{number}:SCA {range_v / _DIVISIONS_EACH_WAY:.4G}",
        ]


def _trigger_commands(trigger: Trigger) -> list[str]:
    level = "AUXL" if trigger.source == "AUX" else f"A:LEV:{trigger.source}"
    slope = "RIS" if trigger.slope == "rising" else "FALL"
    return [
        ":TRIG:A:TYP EDGE;MOD NORM",
        f":TRIG:A:EDGE:SOU {trigger.source};SLO {slope}",
        f":TRIG:{level} {trigger.level_v:G}",
    ]


def _horizontal_commands(time: TimeBase) -> list[str]:
    """A record that holds the trigger and `time`, with room for the scope's rounding."""
    before = max(-time.t0_s, 0) * time.sample_rate_hz
    after = max(time.end_s, 0) * time.sample_rate_hz
    length = max(math.ceil(1.03 * (before + after)), _SHORTEST_RECORD)
    return [
        ":HOR:FAST:STATE OFF",
        ":HOR:MODE MAN",
        ":HOR:MAI:DEL:MOD OFF",
        f":HOR:MODE:SAMPLER {time.sample_rate_hz:.10G}",
        f":HOR:MODE:RECO {length}",
        f":HOR:POS {math.ceil(100 * before / length) + 1}",
    ]


def _frame_commands(frames: int) -> list[str]:
    if frames == 1:
        return [":HOR:FAST:STATE OFF"]
    return [
        f":HOR:FAST:COUN {frames};SUMF NON;SEQ FIR;STATE ON",
        f":DAT:FRAMESTAR 1;FRAMESTOP {frames}",
    ]
