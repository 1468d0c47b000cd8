"""Puts a simulator in the place of each of a station's instruments."""

import re
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

from ...drivers.simulated.afg import SimulatedAfg
from ...drivers.simulated.bench import Bench, BenchSettings, NoisySpecimen
from ...drivers.simulated.device import Device
from ...drivers.simulated.motion import Gantry
from ...drivers.simulated.player import Player, PlayingScope
from ...drivers.simulated.ports import TcpPort, TerminalPort
from ...drivers.simulated.sc10 import SimulatedSc10
from ...drivers.simulated.switch import SimulatedSwitch
from ...drivers.simulated.tektronix import SimulatedTektronix
from ...drivers.simulated.zaber import SimulatedZaber
from ...models.errors import BadInput, ToneburstError
from .. import kinds
from ..station.schema import Instruments, Station

_LOOPBACK_PORT = re.compile(r"(?:127\.0\.0\.1|localhost)::?(\d+)", re.IGNORECASE)


def _free_running(bench: Bench, name: str, settings: Any) -> None:
    bench.period_s = 1 / settings.rate_hz


def _zaber(bench: Bench, name: str, settings: Any) -> Device:
    gantry = Gantry(bench, name, settings.origin_mm, settings.direction)
    return SimulatedZaber(bench, gantry, settings.microstep_um, settings.axes)


_SIMULATORS: dict[tuple[str, str], Callable[[Bench, str, Any], Device | None]] = {
    ("scope", "tektronix"): lambda bench, *_: SimulatedTektronix(bench),
    ("source", "sc10"): lambda bench, _, settings: SimulatedSc10(bench, settings.laser_rate_hz),
    ("source", "afg"): lambda bench, *_: SimulatedAfg(bench),
    ("source", "listen"): _free_running,
    ("stage", "zaber"): _zaber,
    ("switch", "scpi"): lambda bench, *_: SimulatedSwitch(bench),
}


class StationBench:
    """`instruments` is the station's section with the simulators' addresses in it.

    With `keep_ports`, an instrument whose address is on loopback is served at that very port.
    """

    def __init__(self, station: Station, keep_ports: bool = False) -> None:
        settings, trigger = station.simulation, station.acquisition.trigger
        signals = NoisySpecimen(kinds.specimen_for(station), settings, trigger.delay_s)
        self.bench = Bench(settings, signals, trigger.source)
        self.devices: dict[str, Device] = {}
        instruments = station.required_instruments()
        updates: dict[str, dict[str, Any]] = {name: {} for name, _, _ in instruments.each()}
        with ExitStack() as ports:
            for name, role, it in instruments.each():
                if (role, it.driver) not in _SIMULATORS:
                    raise BadInput(f"{station.file}: there is no simulator for {it.driver!r}")
                if device := _SIMULATORS[role, it.driver](self.bench, name, it):
                    self.devices[name] = device
                    port = _open_port(device, it.address if keep_ports else "")
                    ports.callback(port.close)
                    updates[name]["address"] = port.address
                if role == "stage" and not settings.realtime:
                    updates[name]["settle_s"] = 0
            self.instruments = instruments.changed(updates)
            self.close = ports.pop_all().close


class PlayingBench:
    def __init__(self, player: Player) -> None:
        bench = Bench(BenchSettings(), player)
        bench.period_s = 1e-3
        self._ports = TcpPort(PlayingScope(bench, player)), TcpPort(SimulatedSwitch(bench))
        # The scope reads files as it goes, and a long text file takes its time.
        scope = {"driver": "tektronix", "address": self._ports[0].address, "timeout_s": 120}
        self.instruments = Instruments.model_validate(
            {
                "scope": scope,
                "switch": {"driver": "scpi", "address": self._ports[1].address},
                "source": {"driver": "listen", "rate_hz": 1 / bench.period_s},
            }
        )

    def close(self) -> None:
        for port in self._ports:
            port.close()


def _open_port(device: Device, address: str) -> TcpPort | TerminalPort:
    if found := _LOOPBACK_PORT.search(address):
        try:
            return TcpPort(device, int(found[1]))
        except OSError as error:
            raise ToneburstError(f"cannot serve {address}: {error.strerror}") from None
    return TcpPort(device) if device.link == "visa" else TerminalPort(device)
