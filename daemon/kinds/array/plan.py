"""Every path at every frequency, with as many receivers to a shot as the scope can hear."""

from ....models.physics.tonebursts import Burst
from ...records import Step, Target
from ..fixed_plan import FixedPlan
from .shots import Pair, fewest_shots
from .station import ArrayStation


class ArrayPlan(FixedPlan):
    def __init__(self, station: ArrayStation) -> None:
        shots = fewest_shots(
            station.layout.pairs,
            lambda a, b: station.inputs_of(b) if station.can_measure(a, b) else (),
        )
        # By frequency first: the generator is loaded least, and a scan cut short has every path.
        frequencies_hz = station.layout.frequencies_hz
        super().__init__([_step(station, hz, *shot) for hz in frequencies_hz for shot in shots])


def _step(station: ArrayStation, frequency_hz: float, sender: str, heard: dict[int, Pair]) -> Step:
    transducers, excitation = station.array.transducers, station.excitation
    relays, targets = [transducers[sender].send], []
    for scope_input, pair in heard.items():
        receiver = transducers[pair[0] if pair[1] == sender else pair[1]]
        relays.append(receiver.receive[scope_input])
        target = Target(
            path="-".join(pair),
            channel=f"CH{scope_input}",
            scope_input=scope_input,
            frequency_hz=frequency_hz,
            tx_mm=transducers[sender].at_mm,
            rx_mm=receiver.at_mm,
        )
        targets.append(station.complete(target))
    burst = Burst(
        frequency_hz=frequency_hz, cycles=excitation.cycles, amplitude_v=excitation.amplitude_v
    )
    return Step(
        targets=tuple(targets),
        time=station.acquisition.time,
        shots=station.acquisition.shots,
        route=tuple(sorted(relay for relay in relays if relay is not None)),
        drive=(burst,),
        quiet_s=excitation.quiet_s,
    )
