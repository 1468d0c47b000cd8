"""Brings a Tektronix scope's settings to what a capture needs, sending only what has changed."""

import math
from typing import Any, Literal

from ...models.errors import BadInput
from ...models.signal.resampling import REACH_SAMPLES
from ...models.signal.timebase import TimeBase
from ..links import readback
from ..links.readback import About, Values
from ..links.visa import VisaLink, VisaSettings
from .role import Capture
from .tektronix_families import DPO, MDO, Family, FamilyName

_DIVISIONS_EACH_WAY = 5
# Up to this sample rate the 20 MHz filter takes only noise that would alias.
_FILTERED_UP_TO_HZ = 50e6
# A change of any of these at the panel would spoil a record, and not show in its preamble.
_WATCHED = ("ACQ:MOD", "A:MOD", ":SOU", ":SLO", "B:STATE", ":COUP", ":TER", ":INV")


class TektronixSettings(VisaSettings):
    family: FamilyName | None = None
    """The command set. The default is to tell it from the scope's identity."""
    averaging: Literal["fastframe", "single", "scope"] | None = None
    """How a path's shots are taken. The default is `fastframe` if the scope has it, or `single`.

    With `scope` the scope averages, which is quickest, but a bad shot cannot be left out.
    """
    termination_ohm: Literal[50, 1_000_000] = 1_000_000
    """Of the inputs that are recorded."""
    coupling: Literal["AC", "DC"] = "DC"
    """Of the inputs that are recorded."""
    sample_bytes: Literal[1, 2] = 2
    """1 halves the transfer, and loses nothing of an 8-bit scope's single shots."""


class Setup:
    def __init__(self, link: VisaLink, family: Family, settings: TektronixSettings) -> None:
        self._link, self._family, self._settings = link, family, settings
        self._made: dict[str, Any] = {}
        self._replies: dict[str, str] = {}
        self._time: TimeBase | None = None
        self._granted: dict[TimeBase, dict[str, float]] = {}
        self._offered: dict[str, bool] = {}
        self.rate_hz = 0.0

    def forget(self) -> None:
        self._made, self._time = {}, None

    def make(self, values: Values) -> None:
        changed = {key: value for key, value in values.items() if self._made.get(key) != value}
        if changed:
            self._replies |= readback.apply(self._link, changed, ":ALLEV?")
            self._made |= changed

    def _make_if_offered(self, values: Values) -> None:
        """For settings that some models and some firmware lack."""
        for header, value in values.items():
            if header not in self._offered:
                command = readback.commands({header: value})
                self._offered[header] = readback.accepts(self._link, command)
        self.make({header: value for header, value in values.items() if self._offered[header]})

    def watched(self) -> Values:
        return {key: value for key, value in self._made.items() if key.endswith(_WATCHED)}

    def basics(self, capture: Capture) -> None:
        trigger = capture.trigger
        level = (
            self._family.aux_level if trigger.source == "AUX" else f"TRIG:A:LEV:{trigger.source}"
        )
        self.make(
            ({"HOR:FAST:STATE": False} if self._family.fastframe and not self._made else {})
            | {
                "ACQ:STOPA": "SEQ",
                "DAT:ENC": "SRI",
                "WFMO:BYT_N": self._settings.sample_bytes,
                "TRIG:A:TYP": "EDGE",
                "TRIG:A:MOD": "NORM",
                "TRIG:A:EDGE:SOU": trigger.source,
                "TRIG:A:EDGE:SLO": "RIS" if trigger.slope == "rising" else "FALL",
            }
        )
        # Either would move time zero.
        self._make_if_offered({"TRIG:B:STATE": False, "TRIG:A:EDGE:COUP": "DC"})
        if trigger.source != "AUX" and int(trigger.source[2:]) not in capture.range_v:
            # A channel's trigger level must lie on its screen.
            self.make({f"{trigger.source}:SCA": About(max(abs(trigger.level_v) / 2, 0.01))})
        self.make({level: About(trigger.level_v, 0.05 + 0.05 * abs(trigger.level_v))})

    def vertical(self, capture: Capture) -> None:
        values: dict[str, Any] = {}
        filtered = capture.time.sample_rate_hz <= _FILTERED_UP_TO_HZ
        for number, range_v in capture.range_v.items():
            self._make_if_offered(
                {
                    f"CH{number}:INV": False,
                    f"CH{number}:DESK": 0,
                    # A probe that the scope senses may keep its own.
                    self._family.input_gain.format(number): About(1),
                }
            )
            values |= {
                self._family.show_channel.format(number): True,
                f"CH{number}:TER": self._settings.termination_ohm,
                f"CH{number}:COUP": self._settings.coupling,
                f"CH{number}:BAN": 20e6 if filtered else About(1e11),
                f"CH{number}:POS": 0,
                f"CH{number}:OFFS": 0,
                # The preamble says what came of it.
                f"CH{number}:SCA": About(float(f"{range_v / _DIVISIONS_EACH_WAY:.3G}")),
            }
        self.make(values)

    def horizontal(self, time: TimeBase) -> None:
        """A record that holds the trigger and `time`, with room to resample and to round."""
        if time == self._time:
            return
        family, margin_s = self._family, (REACH_SAMPLES + 2) / time.sample_rate_hz
        before_s, after_s = max(margin_s - time.t0_s, 0), max(time.end_s + margin_s, 0)
        span_s = 1.02 * (before_s + after_s)
        if family is not MDO:
            self.make({"HOR:FAST:STATE": False, "HOR:MODE": "MAN"})
            self._made.pop("HOR:FAST:COUN", None)  # its limit depends on the length
        self.make({family.delay_mode: False})
        known = [self._granted[time]] if time in self._granted else []
        for request in (*known, *family.horizontal_requests(time.sample_rate_hz, span_s)):
            self._link.write(readback.commands(request))
            rate_hz, length = self._link.query_numbers(f":{family.rate}?;:{family.length}?")
            if math.isclose(rate_hz, time.sample_rate_hz, rel_tol=5e-5):
                rate_hz = time.sample_rate_hz
            if rate_hz >= time.sample_rate_hz and length / rate_hz >= span_s:
                break
        else:
            raise BadInput(
                f"{self._link.address}: the scope cannot record {span_s:.3g} s at "
                f"{time.sample_rate_hz:g} Hz; lower acquisition.samples or the sample rate"
            )
        self.make({"HOR:POS": About(math.ceil(100 * before_s * rate_hz / length), 0.5)})
        self._time, self._granted[time], self.rate_hz = time, request, rate_hz

    def frames(self, count: int) -> int:
        """How many single shots the next sequence takes, which may be fewer."""
        self.make({"ACQ:MOD": "SAM"})
        if count == 1:
            self.make({"HOR:FAST:STATE": False} if self._family.fastframe else {})
            return 1
        self.make({"HOR:FAST:STATE": True, "HOR:FAST:SUMF": "NON", "HOR:FAST:COUN": About(count)})
        self.make({"HOR:FAST:SEQ": "FIR"} if self._family is DPO else {})
        return int(float(self._replies["HOR:FAST:COUN"]))

    def average(self, count: int) -> None:
        self.make({"ACQ:MOD": "AVE", "ACQ:NUMAV": About(count)})
