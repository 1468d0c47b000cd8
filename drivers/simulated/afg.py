"""A Tektronix AFG3000C or AFG31000. Only triggered bursts of a stored record reach the specimen."""

import math
import re
from collections.abc import Callable
from functools import partial

from .bench import Bench, Output
from .device import SIMULATED
from .scpi import Knobs, Refusal, ScpiDevice, block, choice, number, short_form, switch

_SHAPES = ("SINusoid", "SQUare", "PULSe", "RAMP", "PRNoise", "DC", "SINC", "GAUSsian")
_SILENCE = (8191).to_bytes(2) * 2
_SOURCE_OHM = 50
_INFINITY = 9.9e37
_RELAY_S = 0.025
_LEVEL = "[SOURce{}:]VOLTage[:LEVel][:IMMediate]"
_AMPLITUDE, _OFFSET = f"{_LEVEL}[:AMPLitude]", f"{_LEVEL}:OFFSet"
_LIMITS = ("[SOURce{}:]VOLTage:LIMit:LOW", "[SOURce{}:]VOLTage:LIMit:HIGH")
_SHAPE, _FREQUENCY = "[SOURce{}:]FUNCtion[:SHAPe]", "[SOURce{}:]FREQuency[:FIXed]"
_BURST, _PHASE = "[SOURce{}:]BURSt", "[SOURce{}:]PHASe[:ADJust]"
_STATE, _IMPEDANCE, _POLARITY = "OUTPut{}[:STATe]", "OUTPut{}:IMPedance", "OUTPut{}:POLarity"
_TRIGGER = "TRIGger[:SEQuence]"


class SimulatedAfg(ScpiDevice):
    faults = ("upload_corrupted", "output_stuck_on")
    quirks = (
        "one_edit_memory",
        "refuses_out_of_range",
        "slow_output_relay",
        "sync_after_delay",
        "first_memory_unnumbered",
    )

    def __init__(self, bench: Bench) -> None:
        model = bench.settings.generator_model
        super().__init__(bench, f"TEKTRONIX,{model},{SIMULATED},SCPI:99.0 FV:3.2.3")
        newer = not model.endswith("C")
        self.channels = range(1, int(model.rstrip("C")[-1]) + 1)
        # Peak to peak into 50 ohm.
        self._span_v = (1e-3 if newer else 0.01, 5.0 if model.rstrip("C")[-3:-1] == "25" else 10.0)
        single = len(self.channels) == 1 or (not newer and "one_edit_memory" in bench.quirks)
        self._editable = ("EMEM1",) if single else ("EMEM1", "EMEM2")
        stored = () if newer else tuple(f"USER{slot}" for slot in range(1, 5))
        self.memories = dict.fromkeys((*self._editable, *stored), _SILENCE)
        self.flash_writes = 0
        self._block = b""
        self._on_since_s = 0.0
        knobs = self._own_knobs()
        self.add_knobs(knobs, {name: _spelling(name) for name in knobs})
        self._first_values = dict(self.values)
        self.on("*RST", lambda _: self.values.update(self._first_values))
        self.on("*TRG", self._trigger)
        self.on(f"{_TRIGGER}[:IMMediate]", self._trigger)
        self.on("DATA:DEFine", self._define)
        self.on("DATA[:DATA]", self._upload)
        self.on("DATA[:DATA]?", lambda name: block(self.memories[self._edit_memory(name)]))
        self.on("DATA:COPY", self._copy)
        if "slow_output_relay" in bench.quirks:
            bench.beam = lambda time_s: float(time_s > self._on_since_s + _RELAY_S)

    def is_on(self, channel: int) -> bool:
        return bool(self.values[_STATE.format(channel)])

    def message_end(self, pending: bytearray) -> int:
        end, found = pending.find(b"\n"), re.search(rb",#([1-9])", pending)
        if not found or found.start() > end:
            return end
        first = found.end() + int(found[1])
        size = pending[found.end() : first]
        return pending.find(b"\n", first + int(size)) if size.isdigit() else end

    def answer(self, message: str) -> bytes:
        found = re.search(r",#([1-9])", message)
        self._block = message[found.end() + int(found[1]) :].encode("latin-1") if found else b""
        reply = super().answer(message[: found.start()] if found else message)
        timed = self.values[f"{_TRIGGER}:SOURce"] == "TIMer"
        self.bench.period_s = self.values[f"{_TRIGGER}:TIMer"] if timed else None
        self.bench.drive = tuple(self._output(channel) for channel in self.channels)
        return reply

    def spell(self, value: object) -> str:
        if value == "EMEM1" and "first_memory_unnumbered" in self.bench.quirks:
            return "EMEM"
        if isinstance(value, str):
            return short_form(value)
        return f"{value:.10E}" if isinstance(value, float) else f"{value:d}"

    def set(self, name: str, argument: str) -> None:
        before = self.values[name]
        super().set(name, argument)
        for channel in self.channels:
            if name == _IMPEDANCE.format(channel):
                # The output stays as it is, so the voltages that it is said to give change.
                for level in (_AMPLITUDE, _OFFSET, *_LIMITS):
                    self.values[level.format(channel)] *= _share(self.values[name]) / _share(before)
            elif name == _STATE.format(channel) and not before:
                self._on_since_s = self.bench.clock.now_s()
            elif name == _STATE.format(channel) and self.strikes("output_stuck_on"):
                self.values[name] = True
            for copied, flag in ((_FREQUENCY, "FREQuency"), (_AMPLITUDE, "VOLTage")):
                if name == copied.format(channel) and self.values.get(_concurrent(flag)):
                    self.values[copied.format(3 - channel)] = self.values[name]

    def _own_knobs(self) -> Knobs:
        """Some first values are as awkward as the last user may have left them."""
        knobs: Knobs = {
            f"{_TRIGGER}:SOURce": (choice("TIMer", "EXTernal"), "TIMer"),
            f"{_TRIGGER}:TIMer": (self._ranged(1e-6, 500), 1e-3),
        }
        if len(self.channels) == 2:
            knobs |= {_concurrent(it): (switch, True) for it in ("FREQuency", "VOLTage")}
        low_v, high_v = self._span_v
        for channel in self.channels:
            level = partial(self._level, channel)
            own: Knobs = {
                _SHAPE: (self._shape, "SINusoid"),
                _FREQUENCY: (self._ranged(1e-3, 25e6), 1e6),
                _AMPLITUDE: (partial(level, low_v, high_v), 1.0),
                _OFFSET: (partial(level, -high_v / 2, high_v / 2), 0.1),
                _LIMITS[0]: (partial(level, -high_v / 2, 0), -high_v / 2),
                _LIMITS[1]: (partial(level, 0, high_v / 2), high_v / 2),
                "[SOURce{}:]VOLTage:UNIT": (choice("VPP", "VRMS", "DBM"), "VPP"),
                _PHASE: (_phase_rad, 0.5),
                f"{_BURST}[:STATe]": (switch, False),
                f"{_BURST}:MODE": (choice("TRIGgered", "GATed"), "GATed"),
                f"{_BURST}:NCYCles": (self._ranged(1, 1e6), 5.0),
                f"{_BURST}:TDELay": (self._ranged(0, 85), 2e-5),
                _STATE: (switch, False),
                _IMPEDANCE: (self._ranged(1, 1e4), 50.0),
                _POLARITY: (choice("NORMal", "INVerted"), "NORMal"),
            }
            knobs |= {name.format(channel): knob for name, knob in own.items()}
        return knobs

    def _ranged(self, low: float, high: float) -> Callable[[str], float]:
        def parse(argument: str) -> float:
            if argument.upper() in ("INF", "INFINITY"):
                return _INFINITY
            value = number(re.sub(r"(?i)\s*(VPP|V|HZ|S|OHM)$", "", argument))
            if not low <= value <= high and "refuses_out_of_range" in self.bench.quirks:
                raise Refusal(222, "Data out of range")
            return float(min(max(value, low), high))

        return parse

    def _level(self, channel: int, low_v: float, high_v: float, argument: str) -> float:
        scale = 2 * _share(self.values[_IMPEDANCE.format(channel)])
        return self._ranged(scale * low_v, scale * high_v)(argument)

    def _shape(self, argument: str) -> str:
        return choice(*_SHAPES, *self.memories)(_memory_name(argument))

    def _edit_memory(self, argument: str) -> str:
        return choice(*self._editable)(_memory_name(argument))

    def _define(self, argument: str) -> None:
        name, _, points = argument.partition(",")
        count = round(self._ranged(2, 131072)(points or "1000"))
        self.memories[self._edit_memory(name)] = _SILENCE[:2] * count

    def _upload(self, name: str) -> None:
        if len(self._block) % 2 or not 2 <= len(self._block) // 2 <= 131072:
            raise Refusal(161, "Invalid block data")
        corrupted = self.strikes("upload_corrupted")
        self.memories[self._edit_memory(name)] = self._block[::-1] if corrupted else self._block

    def _copy(self, argument: str) -> None:
        to, _, source = (it.strip() for it in argument.partition(","))
        to, source = (choice(*self.memories)(_memory_name(it)) for it in (to, source))
        self.memories[to] = self.memories[source]
        self.flash_writes += to.startswith("USER")

    def _trigger(self, _: str) -> None:
        bench, now_s = self.bench, self.bench.clock.now_s()
        if bench.listener and bench.listener.accepts_trigger_from_s() <= now_s:
            bench.listener.trigger(bench.shot_at(now_s))

    def _sync_delay_s(self) -> float:
        """From the trigger to the sync pulse, which follows the first channel."""
        late = "sync_after_delay" in self.bench.quirks
        return float(self.values[f"{_BURST}:TDELay".format(1)]) if late else 0.0

    def _output(self, channel: int) -> Output:
        def value(name: str) -> float:
            return self.values[name.format(channel)]  # type: ignore[no-any-return]

        shape, mode, polarity = (str(value(it)) for it in (_SHAPE, f"{_BURST}:MODE", _POLARITY))
        bursting = value(_STATE) and value(f"{_BURST}[:STATe]") and mode == "TRIGgered"
        if not bursting or shape not in self.memories:
            return Output(_SILENCE, 1e6, 0)
        # It assumes the load that it was told of; the real one takes its own share.
        gain = _share(self.bench.settings.generator_load_ohm or _INFINITY) / _share(
            value(_IMPEDANCE)
        )
        return Output(
            self.memories[shape],
            value(_FREQUENCY),
            gain * value(_AMPLITUDE) * (-1 if polarity == "INVerted" else 1),
            offset_v=gain * value(_OFFSET),
            limits_v=(gain * value(_LIMITS[0]), gain * value(_LIMITS[1])),
            delay_s=value(f"{_BURST}:TDELay") - self._sync_delay_s(),
            repeats=value(f"{_BURST}:NCYCles"),
            turned=value(_PHASE) / math.tau,
        )


def _spelling(name: str) -> str:
    """Only the first channel may go unnamed."""
    return re.sub(r"(SOURce|OUTPut)1", r"\1[1]", name.replace("[SOURce2:]", "SOURce2:"))


def _share(load_ohm: float) -> float:
    return load_ohm / (load_ohm + _SOURCE_OHM)


def _concurrent(quantity: str) -> str:
    return f"[SOURce1:]{quantity}:CONCurrent[:STATe]"


def _memory_name(argument: str) -> str:
    return re.sub(r"(?i)^EMEM(?:ORY)?(\d?)$", lambda it: f"EMEM{it[1] or 1}", argument.strip())


def _phase_rad(argument: str) -> float:
    text = argument.upper()
    return math.radians(number(text[:-3])) if text.endswith("DEG") else number(text)


def simulate(bench: Bench, name: str, settings: object) -> SimulatedAfg:
    return SimulatedAfg(bench)
