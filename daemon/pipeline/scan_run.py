"""Takes one scan from its first step to its close.

The store holds both queues: planned steps wait to be measured, and measured steps to be judged. So
a worker can die at any moment and lose nothing, and a new run can pick up an old scan.
"""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from ..kinds import Plan
from ..records import Conclusion, Findings, Step
from ..store.writer import Store
from .closing import close_scan
from .hub import Hub
from .messages import (
    Conclude,
    Concluded,
    Failed,
    Judge,
    Judged,
    Measure,
    Measured,
    Message,
    Role,
)

_STEPS_PER_JOB = 256
# No step is quicker than the first, and no waveform waits longer than the second for its commit.
_QUICKEST_STEP_S, _LONGEST_GATHERING_S = 0.001, 0.1
_RESTARTS = 3
_ANALYSIS_PATIENCE_S = 900.0
# A step may home its stages, and range and retake its shots several times.
_MOVE_PATIENCE_S, _TAKES_PER_STEP = 180.0, 20


@dataclass(frozen=True)
class Acquiring:
    """What a run needs for as long as it has steps to measure."""

    plan: Plan
    rig_setup: str
    shot_period_s: float
    calibration_waveforms: int
    resumable: bool


def patience_for(steps: Iterable[Step], shot_period_s: float) -> float:
    shooting_s = max(step.shots * max(shot_period_s, step.quiet_s) for step in steps)
    return _MOVE_PATIENCE_S + _TAKES_PER_STEP * shooting_s


class ScanRun:
    """Without `acquiring`, it only judges and closes what the store already has."""

    def __init__(
        self, store: Store, hub: Hub, scan_id: int, station: str, acquiring: Acquiring | None
    ) -> None:
        self.scan_id = scan_id
        self.finished = False
        self.concluding = False
        self.failure: Failed | None = None
        self._steps_in_hand = 0
        self._store, self._hub, self._station = store, hub, station
        self._acquiring = acquiring
        self._awaited_waveforms = acquiring.calibration_waveforms if acquiring else 0
        self._losses: Counter[Role] = Counter()
        self._analysis_failed = False
        self._gone: Failed | None = None
        counted_in, shots_fired = store.recall("shots_fired") or (None, {})
        self._shots_fired: dict[str, int] = shots_fired if counted_in == scan_id else {}

    @property
    def gathering_s(self) -> float:
        """How long replies may wait without idling acquisition.

        Quick steps then share a disk flush and a job of analysis, which cost more than they do.
        """
        busy = self._acquiring and self._hub.busy("acquisition")
        return (
            min((self._steps_in_hand - 2) * _QUICKEST_STEP_S, _LONGEST_GATHERING_S) if busy else 0
        )

    def stop(self, reason: str) -> None:
        """Measures no more. What was measured is still judged."""
        if self._acquiring:
            self._acquiring = None
            self._hub.cancel("acquisition")
            self._store.begin_closing(self.scan_id, reason)

    def advance(self) -> None:
        """Commits what has arrived, then gives idle workers their next jobs. Never waits."""
        steps_in_hand = self._steps_in_hand
        with self._store.transaction():
            for role in ("acquisition", "analysis"):
                for message in self._hub.take(role):
                    self._receive(role, message)
            if self._steps_in_hand != steps_in_hand:
                self._store.remember("shots_fired", (self.scan_id, self._shots_fired))
        if self._gone:
            self._gone.raise_()
        if not self.finished:
            self._feed_acquisition()
            self._feed_analysis()

    def _receive(self, role: Role, message: Message) -> None:
        if isinstance(message, Measured):
            self._losses[role] = 0
            self._steps_in_hand -= 1
            self._awaited_waveforms -= len(message.waveforms)
            self._store.add_waveforms(self.scan_id, message.step, message.waveforms)
            self._shots_fired |= message.shots_fired
        elif isinstance(message, Judged):
            self._losses[role] = 0
            self._store.add_provisional_verdicts(self.scan_id, message.steps, message.verdicts)
        elif isinstance(message, Concluded):
            self._close(message.conclusion)
        elif isinstance(message, Failed):
            self._losses[role] += 1
            resumable = self._acquiring and self._acquiring.resumable
            if resumable and message.cause in ("unreachable", "halted"):
                self._gone = message
            elif message.cause != "lost" or self._losses[role] > _RESTARTS:
                self.failure = self.failure or message
                self._analysis_failed |= role == "analysis"
                self.stop(message.explanation)

    def _feed_acquisition(self) -> None:
        acquiring, store = self._acquiring, self._store
        if acquiring is None or self._hub.busy("acquisition"):
            return
        if not store.has_steps(self.scan_id, "planned"):
            self._awaited_waveforms = 0
            if store.has_steps(self.scan_id, "measured"):
                return
            verdicts = store.verdicts(self.scan_id, "provisional")
            more = acquiring.plan.next_steps(store.step_count(self.scan_id), verdicts)
            if not more:
                self._acquiring = None
                store.begin_closing(self.scan_id, None)
                return
            store.add_steps(self.scan_id, more)
        steps = store.planned_steps(self.scan_id, _STEPS_PER_JOB)
        patience_s = patience_for(steps.values(), acquiring.shot_period_s)
        job = Measure(setup=acquiring.rig_setup, steps=steps, shots_fired=self._shots_fired)
        self._steps_in_hand = len(steps)
        self._hub.submit("acquisition", job, patience_s)

    def _feed_analysis(self) -> None:
        hub, store = self._hub, self._store
        if hub.busy("analysis"):
            return
        job: Message
        if self._acquiring:
            if self._awaited_waveforms > 0:
                return
            if not (steps := store.unjudged_steps(self.scan_id, _STEPS_PER_JOB)):
                return
            job = Judge(station=self._station, scan=self.scan_id, steps=steps)
        elif hub.busy("acquisition"):
            return
        elif self._analysis_failed and self.failure:
            reasons = (f"the analysis failed: {self.failure.explanation}",)
            self._close(Conclusion(findings=Findings(condition="inconclusive", reasons=reasons)))
            return
        else:
            self.concluding = True
            job = Conclude(station=self._station, folder=store.folder, scan=self.scan_id)
        hub.submit("analysis", job, _ANALYSIS_PATIENCE_S)

    def _close(self, conclusion: Conclusion) -> None:
        close_scan(self._store, self.scan_id, conclusion)
        self.finished = True
