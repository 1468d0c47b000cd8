"""All that the diagnosis knows of an array. It travels in the model file."""

import numpy as np

from ...physics.laminate import Laminate
from ...schema import Flags, Floats, Point, Schema


class Layout(Schema):
    laminate: Laminate
    transducers_mm: dict[str, Point]
    pairs: tuple[tuple[str, str], ...]
    frequencies_hz: tuple[float, ...]
    cycles: float
    regions_mm: dict[str, Point]
    region_radius_mm: float

    @property
    def paths(self) -> list[str]:
        return ["-".join(pair) for pair in self.pairs]

    @property
    def ends_mm(self) -> Floats:
        """As (path, end, axis)."""
        return np.array([[self.transducers_mm[name] for name in pair] for pair in self.pairs])

    @property
    def incidence(self) -> Flags:
        """Whether each path ends at each transducer."""
        return np.array([[name in pair for name in self.transducers_mm] for pair in self.pairs])

    @property
    def lengths_mm(self) -> Floats:
        return np.asarray(np.linalg.norm(np.diff(self.ends_mm, axis=1)[:, 0], axis=1))

    @property
    def shortest_imaged_mm(self) -> float:
        """On a shorter path the direct wave comes during the pickup, and is cut out with it."""
        lowest_hz = min(self.frequencies_hz)
        return float(self.laminate.group_mm_per_s(lowest_hz)) * self.pickup_s(lowest_hz)

    @property
    def imaged(self) -> Flags:
        """Which paths have a whole direct wave, to give the speed and to scale their echoes."""
        return self.lengths_mm >= self.shortest_imaged_mm

    @property
    def band_hz(self) -> tuple[float, float]:
        """The main lobes of all the bursts."""
        return self.lobe_hz(min(self.frequencies_hz))[0], self.lobe_hz(max(self.frequencies_hz))[1]

    @property
    def needed_s(self) -> float:
        """By when the burst has come by a way half as long again as the longest path."""
        lowest_hz = min(self.frequencies_hz)
        slowest_mm_per_s = float(self.laminate.group_mm_per_s(lowest_hz))
        return 1.5 * float(self.lengths_mm.max()) / slowest_mm_per_s + self.cycles / lowest_hz

    def pickup_s(self, frequency_hz: float) -> float:
        """Until then a receiver hears mostly the drive, through the wiring."""
        return 1.05 * self.cycles / frequency_hz

    def lobe_hz(self, frequency_hz: float) -> tuple[float, float]:
        return frequency_hz * (1 - 2 / self.cycles), frequency_hz * (1 + 2 / self.cycles)
