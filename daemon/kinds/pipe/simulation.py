"""The simulated pipe, driven by the samples that the generator really holds."""

from functools import lru_cache

import numpy as np

from ....drivers.simulated.bench import Output, Scene
from ....models.schema import Floats
from ....models.signal.timebase import TimeBase
from ....models.specimens.pipe import PipeSpecimen
from .station import PipeStation


class PipeSimulation:
    def __init__(self, station: PipeStation) -> None:
        self._station = station
        self.temperature_c = station.simulation.pipe.temperature_c
        self.specimen = lru_cache(maxsize=1)(self._specimen)
        self._heard = lru_cache(maxsize=2)(self._both_coils)

    def trace(self, scene: Scene, scope_input: int, time: TimeBase) -> Floats:
        inputs = self._station.transducer.scope_inputs
        if scope_input not in inputs or len(scene.drive) != 2:
            return np.zeros(time.samples)
        return np.asarray(self._heard(scene.drive, time)[inputs.index(scope_input)])

    def _both_coils(self, drive: tuple[Output, ...], time: TimeBase) -> Floats:
        return self.specimen(time).traces([output.volts for output in drive])

    def _specimen(self, time: TimeBase) -> PipeSpecimen:
        station = self._station
        return PipeSpecimen(
            station.pipe,
            station.simulation.pipe,
            station.excitation.frequencies_hz,
            station.spacing_m,
            (station.transducer.full_echo_v or 1) / station.excitation.amplitude_v,
            time,
            station.simulation.seed,
        )
