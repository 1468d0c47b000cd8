"""The simulated plate, as it lies on the bench."""

import numpy as np

from ....drivers.simulated.bench import Scene
from ....models.schema import Floats
from ....models.signal.timebase import TimeBase
from ....models.specimens.plate import PlateSpecimen
from .station import STAGES, PlateStation


class PlateSimulation:
    def __init__(self, station: PlateStation) -> None:
        self._station = station
        self.temperature_c = station.simulation.plate.temperature_c
        self._placings = np.random.default_rng([station.simulation.seed, 2])
        self._specimens: dict[TimeBase, PlateSpecimen] = {}

    def trace(self, scene: Scene, scope_input: int, time: TimeBase) -> Floats:
        station, plate = self._station, self._station.plate
        if scope_input != station.acquisition.scope_input:
            return np.zeros(time.samples)
        if time not in self._specimens:
            truth = station.simulation.plate
            self._specimens = {
                time: PlateSpecimen(plate.material, plate.thickness_mm, plate.size_mm, truth, time)
            }
        laser_mm, probe_mm = (dict(scene.positions_mm)[stage] for stage in STAGES)
        return self._specimens[time].trace(laser_mm, probe_mm, self._placings)
