"""Gets steps measured in spite of faults, or says for certain that they were not."""

import logging
import time
from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from ...drivers.instrument import InstrumentError
from ...drivers.interlock import Interlocked
from ...models.schema import Point
from ..pipeline.messages import Measured, RigSetup, Unreachable
from ..records import Quality, Step, Waveform
from .coupling import Coupling
from .limits import ShotLimitReached, spot_of
from .measuring import Measurer
from .motion import Places
from .rig import Rig
from .supervisor import Supervisor

_log = logging.getLogger(__name__)

_FIRST_PAUSE_S, _LONGEST_PAUSE_S = 0.05, 2.0


class _GaveUp(Exception):
    pass


class ScanMeasurer:
    """Lasts for one scan."""

    def __init__(self, rig: Rig, setup: RigSetup, supervisor: Supervisor) -> None:
        self._rig, self._supervisor = rig, supervisor
        self._settings = setup.instruments.recovery
        self._measurer = Measurer(rig, setup.acquisition)
        self._coupling = Coupling()
        self._failed_in_a_row = 0
        self._out_of_reach: dict[tuple[str, Point], str] = {}

    def measure(self, steps: dict[int, Step]) -> Iterator[Measured]:
        """Failed steps are held back until it is clear that their instrument is not simply gone."""
        with suppress(GeneratorExit):
            yield from self._measure_each(steps)
        # A stage may be on its way to a step that was cancelled. If it fails, it is homed later.
        try:
            self._rig.motion.come_to_rest()
        except Interlocked:
            raise
        except InstrumentError as error:
            _log.warning("%s", error)

    def _measure_each(self, steps: dict[int, Step]) -> Iterator[Measured]:
        held: list[Measured] = []
        following = [*(it.positions_mm for it in steps.values()), {}][1:]
        for (number, step), onward in zip(steps.items(), following, strict=True):
            spot = self._rig.budget.spot = spot_of(step)
            try:
                waveforms = self._persist(step, onward)
                self._failed_in_a_row = 0
            except (_GaveUp, ShotLimitReached) as error:
                waveforms = _failed(step, f"not measured: {error}")
            fired = {spot: self._rig.budget.fired[spot]}
            held.append(Measured(step=number, waveforms=waveforms, shots_fired=fired))
            if not self._failed_in_a_row:
                yield from held
                held = []
        yield from held

    def _persist(self, step: Step, onward: Places) -> tuple[Waveform, ...]:
        # A stage is not driven into the same obstacle for every path that ends there.
        for place in step.positions_mm.items():
            if place in self._out_of_reach:
                raise _GaveUp(self._out_of_reach[place])
        if onward.items() & self._out_of_reach.keys():
            onward = {}
        blamed = set()
        for _ in range(self._settings.attempts):
            try:
                return self._measure_coupled(step, onward)
            except Interlocked:
                raise
            except InstrumentError as error:
                problem, onward = str(error), {}
            _log.warning("Path %s: %s. Reconnecting.", step.targets[0].path, problem)
            blamed.add(self._rig.motion.failed_stage)
            self._reconnect()
        if len(blamed) == 1 and (stage := blamed.pop()):
            self._out_of_reach[stage, step.positions_mm[stage]] = problem
        self._failed_in_a_row += 1
        if self._failed_in_a_row >= self._settings.failed_paths_in_a_row:
            raise Unreachable(f"{self._failed_in_a_row} paths in a row failed: {problem}")
        raise _GaveUp(problem)

    def _measure_coupled(self, step: Step, onward: Places) -> tuple[Waveform, ...]:
        waveforms = self._measure_once(step, onward)
        if not (probes := self._rig.motion.unchecked_probes & step.positions_mm.keys()):
            return waveforms
        stages = [self._rig.motion.stages[name].settings for name in probes]
        least_share = max(it.least_coupling for it in stages)
        # The first seating has nothing to be compared with but a second one.
        second_opinion = not (self._coupling.has_reference or any(it.by_hand for it in stages))
        with suppress(ShotLimitReached):
            for reseats_left in range(max(it.reseats for it in stages), -1, -1):
                good = self._coupling.accepts(waveforms, least_share)
                # A weak signal that stays is kept as it is: the cause may be damage.
                if (good and not second_opinion) or not reseats_left:
                    break
                second_opinion = False
                self._rig.motion.reseat(sorted(probes))
                waveforms = self._measure_once(step, {})
        self._rig.motion.unchecked_probes -= probes
        return waveforms

    def _measure_once(self, step: Step, onward: Places) -> tuple[Waveform, ...]:
        self._rig.budget.require(step.shots)
        return self._measurer.measure(step, onward)

    def _reconnect(self) -> None:
        deadline_s, pause_s = time.monotonic() + self._settings.reconnect_s, _FIRST_PAUSE_S
        while True:
            self._supervisor.expect(None)
            try:
                self._rig.reconnect()
                break
            except InstrumentError as error:
                if time.monotonic() > deadline_s:
                    raise Unreachable(str(error)) from error
            time.sleep(pause_s)
            pause_s = min(2 * pause_s, _LONGEST_PAUSE_S)
        self._supervisor.raise_if_cancelled()


def _failed(step: Step, fault: str) -> tuple[Waveform, ...]:
    volts = np.zeros(step.time.samples, np.float32)
    return tuple(
        Waveform(target=target, time=step.time, quality=Quality(fault=fault), volts=volts)
        for target in step.targets
    )
