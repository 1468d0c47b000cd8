"""The acquisition process's jobs."""

import gc
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from ...drivers.instrument import InstrumentError
from ...models.errors import BadInput
from ..pipeline.messages import (
    Connect,
    Connected,
    Jog,
    Measure,
    Message,
    RigSetup,
    Unreachable,
)
from ..records import Step
from .jogging import jog
from .limits import ShotBudget
from .recovery import ScanMeasurer
from .rig import Rig
from .supervisor import Supervisor


@dataclass
class _Open:
    setup_json: str
    setup: RigSetup
    rig: Rig
    scan: ScanMeasurer | None = None


class AcquisitionWorker:
    def __init__(self, supervisor: Supervisor) -> None:
        self._supervisor = supervisor
        self._open: _Open | None = None

    def work(self, job: Connect | Measure | Jog) -> Iterator[Message]:
        try:
            if isinstance(job, Connect):
                yield self._check(job)
            elif isinstance(job, Measure):
                yield from self._measure(self._connect(job.setup), job)
            else:
                yield jog(self._connect(job.setup).rig.motion, job)
        except Exception:
            # After a failure no link can be trusted to be in step.
            self.close()
            raise

    def close(self) -> None:
        opened, self._open = self._open, None
        if opened:
            try:
                opened.rig.close()
            except InstrumentError as error:
                raise Unreachable(str(error)) from error

    def _connect(self, setup_json: str) -> _Open:
        if self._open is None or self._open.setup_json != setup_json:
            self.close()
            setup = RigSetup.model_validate_json(setup_json)
            try:
                self._open = _Open(setup_json, setup, Rig(setup.instruments, self._supervisor))
            except InstrumentError as error:
                raise Unreachable(str(error)) from error
        return self._open

    def _check(self, job: Connect) -> Connected:
        """Connects anew, since anything may have happened to a link that lay idle."""
        self.close()
        gc.collect()  # closed VISA sessions are cycles, which would pile up for hundreds of scans
        opened = self._connect(job.setup)
        rig = opened.rig
        _check_steps(opened, job.steps)
        opened.setup.safety.check_shots(job.steps, rig.source.opening_shots)
        return Connected(identities=rig.identities, shot_period_s=rig.shortest_period_s)

    def _measure(self, opened: _Open, job: Measure) -> Iterator[Message]:
        # A plan can add steps that were not there to be checked at the start.
        _check_steps(opened, {f"path {it.targets[0].path}": it for it in job.steps.values()})
        if opened.scan is None:
            opened.scan = ScanMeasurer(opened.rig, opened.setup, self._supervisor)
            opened.rig.budget = ShotBudget(opened.setup.safety.max_shots_per_spot)
        opened.rig.budget.fired |= Counter(job.shots_fired)
        return opened.scan.measure(job.steps)


def _check_steps(opened: _Open, steps: dict[str, Step]) -> None:
    for place, step in steps.items():
        try:
            opened.rig.motion.check_reach(step.positions_mm)
            opened.setup.safety.check_drive(step, opened.rig.shortest_period_s)
        except ValueError as error:
            raise BadInput(f"{place}: {error}") from None
