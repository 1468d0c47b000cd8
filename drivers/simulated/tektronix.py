"""A Tektronix scope of any of three families: the commands that set it up and run it."""

import re

from ...models.signal.timebase import TimeBase
from .bench import Bench
from .device import SIMULATED
from .digitiser import Digitiser, Sequence, Vertical
from .scpi import Knobs, Refusal, ScpiDevice, choice, short_form, switch
from .tektronix_models import AUX_LEVEL, DELAYED, FASTFRAME, INPUTS, LENGTH, MODELS, RATE, knobs_of
from .tektronix_readout import Readout

_FASTFRAME_BLIND_S, _SINGLE_BLIND_S, _SLOW_BLIND_S = 0.4, 0.02, 1.5
_B_TRIGGER_S, _FILTERED_TRIGGER_S = 20e-6, 2e-6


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
        "frame_times_in_one_string",
        "free_run_spoils_fastframe",
        "left_as_last_used",
        "few_settings",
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
        self.add_knobs(self.own_knobs(), model.spellings)
        self._readout = Readout(self, digitiser, self._family)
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

    def own_knobs(self) -> Knobs:
        return knobs_of(self._family, self.bench.quirks)

    def answer(self, message: str) -> bytes:
        self._asked_if_ready = False
        self._readout.forget()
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
        values = self.values
        self._readout.forget()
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
        gain = values.get(f"{channel}:PROBEFunc:EXTAtten", 1) / values.get(
            f"{channel}:PRObe:GAIN", 1
        )
        gain *= -1 if values.get(f"{channel}:INVert") else 1
        late_s = _B_TRIGGER_S * values.get("TRIGger:B:STATE", False)
        late_s += _FILTERED_TRIGGER_S * (values.get("TRIGger:A:EDGE:COUPling") == "HFRej")
        return Vertical(
            values[f"{channel}:SCAle"],
            values[f"{channel}:POSition"] + divisions,
            values[f"{channel}:OFFSet"] + offset_v,
            gain=0 if values[f"{channel}:COUPling"] == "GND" else gain,
            late_s=late_s + values.get(f"{channel}:DESKew", 0),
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

    def _events(self, _: str) -> str:
        released, self._released = self._released, []
        events = ",".join(f'{event.code},"{event.text}"' for event in released)
        return events or '0,"No events to report - queue empty"'


def simulate(bench: Bench, name: str, settings: object) -> SimulatedTektronix:
    return SimulatedTektronix(bench)
