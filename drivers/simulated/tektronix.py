"""A Tektronix scope of any of three families, as far as its remote commands go."""

import re
from functools import partial
from typing import Any

from ...models.signal.timebase import TimeBase
from .bench import Bench
from .device import SIMULATED
from .digitiser import Digitiser, Sequence, Vertical
from .scpi import Knobs, Refusal, ScpiDevice, choice, short_form, switch
from .tektronix_curve import Selection
from .tektronix_models import AUX_LEVEL, DELAYED, FASTFRAME, INPUTS, LENGTH, MODELS, RATE, knobs_of

_FASTFRAME_BLIND_S, _SINGLE_BLIND_S, _SLOW_BLIND_S = 0.4, 0.02, 1.5
_ENCODINGS = {
    "ASCIi": ("ASCii", "RI", "MSB"),
    "RIBinary": ("BINary", "RI", "MSB"),
    "SRIbinary": ("BINary", "RI", "LSB"),
    "RPBinary": ("BINary", "RP", "MSB"),
    "SRPbinary": ("BINary", "RP", "LSB"),
}
_FORMAT = ("WFMOutpre:ENCdg", "WFMOutpre:BN_Fmt", "WFMOutpre:BYT_Or")


class SimulatedTektronix(ScpiDevice):
    digits = 6
    """Of the numbers in its replies."""
    faults = (
        "block_per_frame",
        "first_frame_only",
        "short_data_stop",
        "stale_preamble",
        "preamble_reordered",
        "slow_to_arm",
        "stopped_by_hand",
        "knob_turned",
        "zero_shifted",
    )
    quirks = (
        "rounds_down",
        "no_20_ms_per_s",
        "lengths_in_steps",
        "few_vertical_scales",
        "few_frames",
        "no_aux_input",
        "rails_at_five_divisions",
        "averages_in_powers_of_two",
        "average_ends_at_first_trigger",
        "frames_differ_in_phase",
        "free_run_spoils_fastframe",
    )

    def __init__(self, bench: Bench) -> None:
        self._family = bench.settings.scope_family
        self._model = model = MODELS[self._family]
        super().__init__(bench, f"TEKTRONIX,{model.name},{SIMULATED},CF:91.1CT FV:{model.firmware}")
        self.digitiser = digitiser = Digitiser(bench)
        self.free_running = True
        self._fresh_from_free_run = True
        self._asked_if_ready = False
        self._released: list[Refusal] = []
        self._selected: tuple[Selection, dict[str, object]] | None = None
        self.add_knobs(self.own_knobs(), model.spellings)
        for field in model.preamble.split():
            if f"WFMOutpre:{field}" not in self.values:
                self.on(f"WFMOutpre:{field}?", partial(self._preamble_field, field))
        self.on("WFMOutpre?", self._whole_preamble)
        self.on("DATa:ENCdg", self._set_encoding)
        self.on("DATa:ENCdg?", self._encoding)
        self.on("DATa:WIDth", partial(self.set, "WFMOutpre:BYT_Nr"))
        self.on("CURVe?", self._curve)
        self.on("ACQuire:STATE", self._run_or_stop)
        self.on("ACQuire:STATE?", self._poll_running)
        self.on("BUSY?", self._poll_running)
        self.on("TRIGger", self._force)
        self.on("TRIGger:STATE?", self._trigger_state)
        self.on("ACQuire:NUMACq?", lambda _: str(digitiser.triggers))
        self.on("ALLEv?", self._events)
        if self._family == "mdo3000":
            self.on("HORizontal:SAMPLERate", lambda _: None)
            self.on("HORizontal:SAMPLERate?", lambda _: self.spell(self._rate_hz()))
        else:
            self.on("ACQuire:NUMFRAMESACQuired?", lambda _: str(digitiser.triggers))
        if self._family == "dpo5000":
            self.on("HORizontal:MAIn:UNIts?", lambda _: '"s"')
            self.on("TRIGger:A:READY?", lambda _: self.spell(self._poll_ready()))
            self.on(f"{FASTFRAME}:XZEro:ALL:CH#?", self._each_zero)

    def own_knobs(self) -> Knobs:
        return knobs_of(self._family, self.bench.quirks)

    def answer(self, message: str) -> bytes:
        self._asked_if_ready, self._selected = False, None
        return super().answer(message)

    def heading(self, name: str) -> bytes:
        if name.startswith("*") or name == "WFMOutpre?" or not self.values["HEADer"]:
            return b""
        return f":{self.spell(re.sub(r'[][?]', '', name))} ".encode()

    def read_status(self) -> str:
        self._released, self.errors = self.errors[:32], []
        return super().read_status()

    def spell(self, value: object) -> str:
        if isinstance(value, str) and value.startswith('"'):
            return value
        if isinstance(value, str):
            return value.upper() if self.values["VERBose"] else short_form(value)
        return f"{value:.{self.digits - 1}E}" if isinstance(value, float) else f"{value:d}"

    def set(self, name: str, argument: str) -> None:
        values, self._selected = self.values, None
        if name == LENGTH and values.get("HORizontal:MODE") == "AUTO":
            raise Refusal(221, "Settings conflict")
        before = values[name]
        super().set(name, argument)
        if name == RATE and self._family == "mso456":
            # It keeps the duration, not the length.
            super().set(LENGTH, str(values[LENGTH] * values[RATE] / before))

    def sequence(self) -> Sequence:
        values, quirks = self.values, self.bench.quirks
        rate_hz, length = self._rate_hz(), values[LENGTH]
        before = round(length * (50 if values[DELAYED] else values["HORizontal:POSition"]) / 100)
        source = short_form(values["TRIGger:A:EDGE:SOUrce"])
        fastframe = values.get(f"{FASTFRAME}:STATE", False)
        averaging = values["ACQuire:MODe"] == "AVErage" and not fastframe
        triggers = values[f"{FASTFRAME}:COUNt"] if fastframe else 1
        if averaging and "average_ends_at_first_trigger" not in quirks:
            triggers = values["ACQuire:NUMAVg"]
        if fastframe and self._fresh_from_free_run and "free_run_spoils_fastframe" in quirks:
            triggers -= self._family == "dpo5000"
        self._fresh_from_free_run = False
        blind_s = _FASTFRAME_BLIND_S if fastframe else _SINGLE_BLIND_S
        shift = (0.3, 0.01) if self.strikes("zero_shifted") else (0, 0)
        return Sequence(
            # The sample clock is not locked to the trigger.
            time=TimeBase(sample_rate_hz=rate_hz, samples=length, t0_s=(0.25 - before) / rate_hz),
            verticals={it: self._vertical(it, *shift) for it in INPUTS},
            triggers=triggers,
            trigger_source=source,
            trigger_level_v=values.get(f"TRIGger:A:LEVel:{source}", values[AUX_LEVEL]),
            blind_s=_SLOW_BLIND_S if self.strikes("slow_to_arm") else blind_s,
            bits=self._model.bits,
            averaging=averaging,
            rail_divisions=5.0 if "rails_at_five_divisions" in quirks else None,
            phase_varies="frames_differ_in_phase" in quirks,
        )

    def _vertical(self, number: int, divisions: float, offset_v: float) -> Vertical:
        values, channel = self.values, f"CH{number}"
        return Vertical(
            values[f"{channel}:SCAle"],
            values[f"{channel}:POSition"] + divisions,
            values[f"{channel}:OFFSet"] + offset_v,
            grounded=values[f"{channel}:COUPling"] == "GND",
        )

    def _rate_hz(self) -> float:
        values = self.values
        if RATE in values:
            return float(values[RATE])
        return float(min(round(values[LENGTH] / (10 * values["HORizontal:SCAle"]), 6), 5e9))

    def _run_or_stop(self, argument: str) -> None:
        word = argument.upper()
        self.free_running = False
        if word == "RUN" or (word != "STOP" and switch(word)):
            self.digitiser.run(self.sequence())
            self.free_running = self.values["ACQuire:STOPAfter"] == "RUNSTop"
            if self.strikes("stopped_by_hand"):
                self.digitiser.stop()
        else:
            self.digitiser.stop()

    def _force(self, argument: str) -> None:
        choice("FORCe")(argument)
        self.digitiser.force()

    def _poll_ready(self) -> bool:
        self._asked_if_ready = True
        return self.digitiser.poll_ready()

    def _trigger_state(self, _: str) -> str:
        ready = self._poll_ready()
        return self.spell("REAdy" if ready else "ARMed" if self.digitiser.running else "SAVe")

    def _poll_running(self, _: str) -> str:
        # A client that is still asking for readiness is not yet waiting for the shots.
        running = self.digitiser.running if self._asked_if_ready else self.digitiser.poll_running()
        return self.spell(bool(running) or self.free_running)

    def _selection(self) -> tuple[Selection, dict[str, Any]]:
        if self._selected is None:
            if self.strikes("short_data_stop"):
                self.values["DATa:STOP"] = self.values["DATa:STARt"] + 499
            selection = Selection(self.values, self.digitiser.held, self._family == "mdo3000")
            self._selected = selection, selection.preamble()
        return self._selected

    def _preamble_field(self, field: str, _: str = "") -> str:
        if field == "XINcr" and self.strikes("stale_preamble"):
            return self.spell(self.digitiser.earlier_interval_s)
        return self.spell(self.values.get(f"WFMOutpre:{field}") or self._selection()[1][field])

    def _whole_preamble(self, _: str) -> str:
        fields = self._model.preamble.split()
        if self.strikes("preamble_reordered"):
            self.bench.rng.shuffle(fields)
        if not self.values["HEADer"]:
            return ";".join(map(self._preamble_field, fields))
        named = ";".join(f"{self.spell(it)} {self._preamble_field(it)}" for it in fields)
        return f":{self.spell('WFMOutpre')}:{named}"

    def _each_zero(self, scope_input: int, frames: str) -> str:
        selection = self._selection()[0]
        if not (found := re.fullmatch(r"(\d+), *(\d+)", frames)):
            raise Refusal(109, "Missing parameter")
        last = min(int(found[1]) + int(found[2]) - 1, selection.record.frames)
        return ",".join(
            f'"{frame}: {self.spell(selection.zero_s(frame - 1))}"'
            for frame in range(int(found[1]), last + 1)
        )

    def _set_encoding(self, argument: str) -> None:
        self.values.update(zip(_FORMAT, _ENCODINGS[choice(*_ENCODINGS)(argument)], strict=True))

    def _encoding(self, _: str) -> str:
        now = tuple(self.values[name] for name in _FORMAT)
        return self.spell(next((it for it in _ENCODINGS if _ENCODINGS[it] == now), "ASCIi"))

    def _curve(self, _: str) -> bytes:
        it = self._selection()[0]
        codes = self.digitiser.codes(it.record, it.scope_input, it.first, it.count)
        if self.strikes("first_frame_only"):
            it.frames = slice(0, 1)
        if self.strikes("knob_turned"):
            self.values[f"CH{it.scope_input}:COUPling"] = "GND"
        return it.curve(codes, self.strikes("block_per_frame") or self._family == "mso456")

    def _events(self, _: str) -> str:
        released, self._released = self._released, []
        events = ",".join(f'{event.code},"{event.text}"' for event in released)
        return events or '0,"No events to report - queue empty"'


def simulate(bench: Bench, name: str, settings: object) -> SimulatedTektronix:
    return SimulatedTektronix(bench)
