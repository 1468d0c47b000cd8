"""How the three Tektronix command sets differ."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

FamilyName = Literal["dpo5000", "mso456", "mdo3000"]

_SHORTEST_RECORD = 1000
_MDO_LENGTHS = (1_000, 10_000, 100_000, 1_000_000, 10_000_000)
# Which way a scope rounds is not documented, so ever more is asked for until enough is granted.
_MORE = (1, 1.25, 1.6, 2, 2.5, 4, 5)


@dataclass(frozen=True)
class Family:
    models: str
    """A pattern for the second field of the identity."""
    rate: str
    length: str
    delay_mode: str
    show_channel: str
    aux_level: str
    ready: str
    input_gain: str
    frame_zeros: str
    """Asks for each frame's time zero. Empty without FastFrame."""

    @property
    def fastframe(self) -> bool:
        return bool(self.frame_zeros)

    def horizontal_requests(self, rate_hz: float, span_s: float) -> Iterator[dict[str, float]]:
        """Settings that may give at least this rate and span, the most frugal first."""
        if self is MDO:
            # Its rate follows from the length and the time per division.
            for length in _MDO_LENGTHS:
                for more in _MORE if length >= rate_hz * span_s else ():
                    yield {self.length: length, "HOR:SCA": more * span_s / 10}
            return
        for faster in _MORE:
            for longer in _MORE[:5]:
                length = max(math.ceil(longer * faster * rate_hz * span_s), _SHORTEST_RECORD)
                # The length comes last, because a change of rate can alter it.
                yield {self.rate: faster * rate_hz, self.length: length}


DPO = Family(
    models=r"(DPO|MSO|DSA)(5\d{3}|7\d{3,4})[A-Z]*",
    rate="HOR:MODE:SAMPLER",
    length="HOR:MODE:RECO",
    delay_mode="HOR:MAI:DEL:MOD",
    show_channel="SEL:CH{}",
    aux_level="TRIG:AUXL",
    # Its TRIG:STATE? follows the panel's lamps, which lag.
    ready="TRIG:A:READY?",
    input_gain="CH{}:PROBEF:EXTA",
    frame_zeros="HOR:FAST:XZE:ALL:CH{scope_input}? 1,{frames}",
)
MSO = Family(
    models=r"(MSO[456]|LPD6)\d[A-Z]*",
    rate="HOR:MODE:SAMPLER",
    length="HOR:MODE:RECO",
    delay_mode="HOR:DEL:MOD",
    show_channel="DIS:GLO:CH{}:STATE",
    aux_level="TRIG:AUXL",
    ready="TRIG:STATE?",
    input_gain="CH{}:PROBEF:EXTA",
    frame_zeros="HOR:FAST:XZE:ALL?",
)
MDO = Family(
    models=r"(MDO|DPO|MSO)[34]\d{3}[A-Z]*(-\w+)?",
    rate="HOR:SAMPLER",
    length="HOR:RECO",
    delay_mode="HOR:DEL:MOD",
    show_channel="SEL:CH{}",
    aux_level="TRIG:A:LEV:AUX",
    ready="TRIG:STATE?",
    input_gain="CH{}:PRO:GAIN",
    frame_zeros="",
)
FAMILIES: dict[FamilyName, Family] = {"dpo5000": DPO, "mso456": MSO, "mdo3000": MDO}


def family_of(identity: str) -> Family | None:
    for family in FAMILIES.values():
        if re.match(rf"TEKTRONIX, *{family.models},", identity.upper()):
            return family
    return None
