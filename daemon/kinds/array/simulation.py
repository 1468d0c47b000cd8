"""The simulated plate, wired to the switch as the station file says."""

from itertools import product

import numpy as np

from ....drivers.simulated.bench import Scene
from ....models.diagnosis.array.layout import Layout
from ....models.physics.tonebursts import toneburst
from ....models.schema import Complexes, Floats
from ....models.signal.timebase import TimeBase
from ....models.specimens.composite import CompositeSpecimen
from ....models.specimens.composite_truth import CompositeTruth
from .station import ArrayStation


class ArraySimulation:
    def __init__(self, station: ArrayStation) -> None:
        self._station = station
        self.temperature_c = station.simulation.composite.temperature_c
        self._specimens: dict[TimeBase, CompositeSpecimen] = {}
        self._transfers: dict[tuple[str, str], Complexes] = {}

    def trace(self, scene: Scene, scope_input: int, time: TimeBase) -> Floats:
        station, wiring = self._station, self._station.array.transducers.items()
        senders = [name for name, it in wiring if it.send in scene.route]
        receivers = [name for name, it in wiring if it.receive.get(scope_input) in scene.route]
        if not (senders and receivers and scene.drive):
            return np.zeros(time.samples)
        if set(senders) & set(receivers):
            return scene.drive[0].volts(time.times_s())
        if time not in self._specimens:
            self._specimens = {time: specimen(station.layout, station.simulation.composite, time)}
            self._transfers = {}
        plate, pairs = self._specimens[time], list(product(senders, receivers))
        for pair in set(pairs) - set(self._transfers):
            self._transfers[pair] = plate.transfers([pair])[0]
        # Receivers in parallel share their charge.
        transfer = np.sum([self._transfers[pair] for pair in pairs], axis=0) / len(receivers)
        return plate.volts(transfer, scene.drive[0].volts(plate.drive_times_s()))


def specimen(layout: Layout, truth: CompositeTruth, time: TimeBase) -> CompositeSpecimen:
    low_hz, high_hz = layout.band_hz
    band_hz = (low_hz / 2, 1.15 * high_hz)
    return CompositeSpecimen(layout.laminate, layout.transducers_mm, truth, time, band_hz)


def averaged_scan(
    station: ArrayStation, plate: CompositeSpecimen, transfers: Complexes, rng: np.random.Generator
) -> Floats:
    """What a scan of the layout's pairs would store, as (path, frequency, sample).

    It skips the instruments, for training and benchmarks that need thousands of scans.
    """
    layout, noise, time = station.layout, station.simulation, station.acquisition.time
    bursts = [toneburst(plate.drive_times_s(), hz, layout.cycles) for hz in layout.frequencies_hz]
    clean = plate.volts(transfers[:, None], station.excitation.amplitude_v * np.array(bursts))
    spreads = {
        name: getattr(noise, name) / np.sqrt(station.acquisition.shots)
        for name in ("noise_v", "jitter_s", "energy_spread")
    }
    averages = noise.model_copy(update=spreads)
    return averages.shots(clean.reshape(-1, time.samples), time.sample_rate_hz, rng).reshape(
        clean.shape
    )
