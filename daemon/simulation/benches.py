"""Puts a simulator in the place of each of a station's instruments."""

import re
from contextlib import ExitStack
from typing import Any

from ...drivers.registry import simulator_for
from ...drivers.simulated.bench import BENCH_FAULTS, Bench, BenchSettings
from ...drivers.simulated.device import LINK_FAULTS, Device
from ...drivers.simulated.player import Player, PlayingScope
from ...drivers.simulated.ports import TcpPort, TerminalPort
from ...drivers.simulated.signals import NoisySpecimen
from ...drivers.simulated.switch import SimulatedSwitch
from ...drivers.simulated.vxi11 import Vxi11Port
from ...models.errors import BadInput, ToneburstError
from .. import kinds
from ..station.schema import Instruments, Station

_LOOPBACK_PORT = re.compile(r"(?:127\.0\.0\.1|localhost)(?:::?|,)(\d+)", re.IGNORECASE)
_VXI11 = re.compile(r"TCPIP.*::INSTR", re.IGNORECASE)


class StationBench:
    """`instruments` is the station's section with the simulators' addresses in it.

    With `keep_ports`, an instrument whose address is on loopback is served at that very port.
    """

    def __init__(self, station: Station, keep_ports: bool = False) -> None:
        settings, trigger = station.simulation, station.acquisition.trigger
        specimen = kinds.specimen_for(station)
        delay_s = trigger.delay_s if settings.launch_delay_s is None else settings.launch_delay_s
        self.bench = Bench(settings, NoisySpecimen(specimen, settings, delay_s), trigger.source)
        self.bench.temperature_c = lambda: getattr(specimen, "temperature_c", 20.0)
        self.devices: dict[str, Device] = {}
        instruments = station.required_instruments()
        updates: dict[str, dict[str, Any]] = {name: {} for name, _, _ in instruments.each()}
        with ExitStack() as ports:
            for name, role, it in instruments.each():
                simulate = simulator_for(role, it.driver)
                if simulate is None:
                    raise BadInput(
                        f"{station.file}: {it.driver!r} has no simulator; leave out --simulate"
                    )
                if device := simulate(self.bench, name, it):
                    self.devices[name], device.name = device, name
                    port = _open_port(device, it.address, keep_ports)
                    ports.callback(port.close)
                    updates[name]["address"] = port.address
                if role == "stage" and not settings.realtime:
                    updates[name]["settle_s"] = 0
            self._check_names(station)
            self.instruments = instruments.changed(updates)
            self.close = ports.pop_all().close

    def _check_names(self, station: Station) -> None:
        settings, devices = station.simulation, self.devices.values()
        faults = {*BENCH_FAULTS, *LINK_FAULTS, *(name for it in devices for name in it.faults)}
        for key, given, known in (
            ("faults", [it.name for it in settings.faults], faults),
            ("faults", [it.instrument for it in settings.faults if it.instrument], self.devices),
            ("quirks", settings.quirks, {name for it in devices for name in it.quirks}),
        ):
            if unknown := [name for name in given if name not in known]:
                raise BadInput(
                    f"{station.file}: simulation.{key}: this station has no {unknown[0]!r}; "
                    f"choose from: {', '.join(sorted(known))}"
                )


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


def _open_port(device: Device, address: str, keep_port: bool) -> TcpPort | TerminalPort:
    network_port = Vxi11Port if _VXI11.fullmatch(address) else TcpPort
    if keep_port and (found := _LOOPBACK_PORT.search(address)):
        try:
            return network_port(device, int(found[1]))
        except OSError as error:
            raise ToneburstError(f"cannot serve {address}: {error.strerror}") from None
    # Only a new connection mends a failed link, and only a socket shows one.
    fragile = any(fault in device.bench.faults for fault in LINK_FAULTS)
    on_socket = device.link == "visa" or device.sees_connections or fragile
    return network_port(device) if on_socket else TerminalPort(device)
