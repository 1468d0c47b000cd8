"""The commands that read a record out of a Tektronix scope."""

import re
from collections.abc import Iterable
from functools import partial
from typing import Any

from .digitiser import Digitiser
from .scpi import Refusal, ScpiDevice, choice
from .tektronix_curve import Selection
from .tektronix_models import FASTFRAME, MODELS

_ENCODINGS = {
    "ASCIi": ("ASCii", "RI", "MSB"),
    "RIBinary": ("BINary", "RI", "MSB"),
    "SRIbinary": ("BINary", "RI", "LSB"),
    "RPBinary": ("BINary", "RP", "MSB"),
    "SRPbinary": ("BINary", "RP", "LSB"),
}
_FORMAT = ("WFMOutpre:ENCdg", "WFMOutpre:BN_Fmt", "WFMOutpre:BYT_Or")


class Readout:
    """Adds its commands to `scope`."""

    def __init__(self, scope: ScpiDevice, digitiser: Digitiser, family: str) -> None:
        self._scope, self._digitiser, self._family = scope, digitiser, family
        self._values, self._spell, self._strikes = scope.values, scope.spell, scope.strikes
        self._fields = MODELS[family].preamble.split()
        self._selected: tuple[Selection, dict[str, Any]] | None = None
        for field in self._fields:
            if f"WFMOutpre:{field}" not in scope.values:
                scope.on(f"WFMOutpre:{field}?", partial(self._preamble_field, field))
        scope.on("WFMOutpre?", self._whole_preamble)
        scope.on("DATa:ENCdg", self._set_encoding)
        scope.on("DATa:ENCdg?", self._encoding)
        scope.on("DATa:WIDth", partial(scope.set, "WFMOutpre:BYT_Nr"))
        scope.on("CURVe?", self._curve)
        if family == "dpo5000":
            scope.on(f"{FASTFRAME}:XZEro:ALL:CH#?", self._zeros_of_range)
        elif family == "mso456":
            scope.on(f"{FASTFRAME}:XZEro:ALL?", self._zeros_of_all)

    def forget(self) -> None:
        """Called whenever the record or a setting may have changed."""
        self._selected = None

    def _selection(self) -> tuple[Selection, dict[str, Any]]:
        if self._selected is None:
            if self._strikes("short_data_stop"):
                self._values["DATa:STOP"] = self._values["DATa:STARt"] + 499
            selection = Selection(self._values, self._digitiser.held, self._family == "mdo3000")
            self._selected = selection, selection.preamble()
        return self._selected

    def _preamble_field(self, field: str, _: str = "") -> str:
        if field == "XINcr" and self._strikes("stale_preamble"):
            return self._spell(self._digitiser.earlier_interval_s)
        return self._spell(self._values.get(f"WFMOutpre:{field}") or self._selection()[1][field])

    def _whole_preamble(self, _: str) -> str:
        fields = list(self._fields)
        if self._strikes("preamble_reordered"):
            self._scope.bench.rng.shuffle(fields)
        if not self._values["HEADer"]:
            return ";".join(map(self._preamble_field, fields))
        named = ";".join(f"{self._spell(it)} {self._preamble_field(it)}" for it in fields)
        return f":{self._spell('WFMOutpre')}:{named}"

    def _zeros_of_range(self, scope_input: int, argument: str) -> str:
        if not (found := re.fullmatch(r"(\d+), *(\d+)", argument)):
            raise Refusal(109, "Missing parameter")
        last = min(int(found[2]), self._selection()[0].record.frames)
        return self._zeros(range(int(found[1]), last + 1))

    def _zeros_of_all(self, _: str) -> str:
        return self._zeros(range(1, self._selection()[0].record.frames + 1))

    def _zeros(self, frames: Iterable[int]) -> str:
        zero_s = self._selection()[0].zero_s
        between = "," if "frame_times_in_one_string" in self._scope.bench.quirks else '","'
        return '"' + between.join(f"{it}: {self._spell(zero_s(it - 1))}" for it in frames) + '"'

    def _set_encoding(self, argument: str) -> None:
        self._values.update(zip(_FORMAT, _ENCODINGS[choice(*_ENCODINGS)(argument)], strict=True))

    def _encoding(self, _: str) -> str:
        now = tuple(self._values[name] for name in _FORMAT)
        return self._spell(next((it for it in _ENCODINGS if _ENCODINGS[it] == now), "ASCIi"))

    def _curve(self, _: str) -> bytes:
        it = self._selection()[0]
        codes = self._digitiser.codes(it.record, it.scope_input, it.first, it.count)
        if self._strikes("first_frame_only"):
            it.frames = slice(0, 1)
        if self._strikes("knob_turned"):
            self._values[f"CH{it.scope_input}:COUPling"] = "GND"
        return it.curve(codes, self._strikes("block_per_frame") or self._family == "mso456")
