"""A two-channel Tektronix AFG, as far as bursts of uploaded records go."""

from dataclasses import dataclass

from .bench import Bench, Output
from .device import SIMULATED
from .scpi import ScpiDevice, choice, number, switch


@dataclass
class _Channel:
    memory: str = "EMEM1"
    repetition_hz: float = 1e6
    peak_to_peak_v: float = 1.0
    on: bool = False


class SimulatedAfg(ScpiDevice):
    def __init__(self, bench: Bench) -> None:
        super().__init__(bench, f"TEKTRONIX,AFG3052C,{SIMULATED},SCPI:99.0 FV:3.2.3")
        self.channels = {1: _Channel(), 2: _Channel()}
        self._memories = dict.fromkeys(("EMEM1", "EMEM2"), (8191).to_bytes(2) * 2)
        self._timer_s, self._source = 1e-3, "TIMer"
        for header, field, parse in (
            ("SOURce#:FUNCtion:SHAPe", "memory", choice(*self._memories)),
            ("SOURce#:FREQuency", "repetition_hz", number),
            ("SOURce#:VOLTage:LEVel:IMMediate:AMPLitude", "peak_to_peak_v", number),
            ("OUTPut#:STATe", "on", switch),
        ):
            self.on(header, lambda n, it, f=field, p=parse: setattr(self.channels[n], f, p(it)))
        for header in ("SOURce#:BURSt:MODE", "SOURce#:BURSt:NCYCles", "SOURce#:BURSt:STATe"):
            self.on(header, lambda *_: None)
        self.on("OUTPut#:STATe?", lambda n, _: f"{self.channels[n].on:d}")
        self.on("DATA:DEFine", lambda _: None)
        self.on("DATA:DATA", self._upload)
        self.on("TRIGger:SEQuence:TIMer", lambda it: setattr(self, "_timer_s", number(it)))
        source = choice("TIMer", "EXTernal")
        self.on("TRIGger:SEQuence:SOURce", lambda it: setattr(self, "_source", source(it)))

    def message_end(self, pending: bytearray) -> int:
        end, mark = pending.find(b"\n"), pending.find(b",#")
        if not 0 <= mark < end:
            return end
        first = mark + 3 + int(pending[mark + 2 : mark + 3])
        return pending.find(b"\n", first + int(pending[mark + 3 : first]))

    def answer(self, message: str) -> bytes:
        command, mark, data = message.partition(",#")
        self._block = data[1 + int(data[0]) :].encode("latin-1") if mark else b""
        reply = super().answer(command)
        self.bench.period_s = self._timer_s if self._source == "TIMer" else None
        self.bench.drive = tuple(
            Output(self._memories[it.memory], it.repetition_hz, it.peak_to_peak_v * it.on)
            for it in self.channels.values()
        )
        return reply

    def _upload(self, memory: str) -> None:
        self._memories[choice(*self._memories)(memory)] = self._block


def simulate(bench: Bench, name: str, settings: object) -> SimulatedAfg:
    return SimulatedAfg(bench)
