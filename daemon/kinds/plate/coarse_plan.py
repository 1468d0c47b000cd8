"""Every second probe position, and then whichever other paths pass what looks suspect."""

import math
from collections.abc import Iterable, Sequence
from itertools import groupby

import numpy as np

from ....models.diagnosis.plate.suspects import worth_measuring
from ....models.schema import Complexes, Point
from ...records import Step, Verdict
from .plan import PlatePlan
from .station import PlateStation

# A little over a wavelength of A1.
_WIDTH_THICKNESSES = 7.0


class PlateCoarsePlan:
    """It keeps nothing between calls, so a scan that is resumed goes on as it would have."""

    def __init__(self, station: PlateStation) -> None:
        self._station = station
        self._steps = {it.targets[0].path: it for it in PlatePlan(station).steps}
        lines = [sweep.probe.points_mm() for sweep in station.layout]
        kept_mm = {place for line in lines for place in (*line[::2], line[-1])}
        self._first = [name for name, ends in station.paths.items() if ends[1] in kept_mm]
        self._left_out = [name for name, ends in station.paths.items() if ends[1] not in kept_mm]

    def next_steps(self, planned: int, verdicts: Sequence[Verdict]) -> Sequence[Step]:
        first = self._in_order(self._first, self._station.paths[self._first[0]][0])
        if planned < len(first):
            return first[planned:]
        if planned > len(first) or not (verdicts and self._left_out):
            return ()
        # Backwards, since the stages stand at the layout's end.
        steps = self._in_order(self._suspected(verdicts)[::-1], first[-1].positions_mm["laser"])
        return list(map(_following_up, steps))

    def _suspected(self, verdicts: Sequence[Verdict]) -> list[str]:
        wanted = worth_measuring(
            self._ends_mm(self._left_out),
            self._ends_mm(it.path for it in verdicts),
            np.array([it.measures.get("phase_rad", 0.0) for it in verdicts]),
            np.array([it.severity > 0 for it in verdicts]),
            _WIDTH_THICKNESSES * self._station.plate.thickness_mm,
        )
        return [self._left_out[it] for it in np.flatnonzero(wanted)]

    def _ends_mm(self, names: Iterable[str]) -> Complexes:
        return np.array([[complex(*end) for end in self._station.paths[it]] for it in names])

    def _in_order(self, names: Sequence[str], laser_mm: Point) -> list[Step]:
        """At each probe position, the laser starts from whichever end of its run is nearer."""
        paths = self._station.paths
        ordered: list[str] = []
        for _, group in groupby(names, lambda it: paths[it][1]):
            run = list(group)
            head_mm, tail_mm = (math.dist(laser_mm, paths[run[end]][0]) for end in (0, -1))
            ordered += run if head_mm <= tail_mm else run[::-1]
            laser_mm = paths[ordered[-1]][0]
        return [self._steps[it] for it in ordered]


def _following_up(step: Step) -> Step:
    targets = tuple(it.model_copy(update={"follow_up": True}) for it in step.targets)
    return step.model_copy(update={"targets": targets})
