"""A plan whose steps are all known at the start."""

from collections.abc import Sequence

from ..records import Step, Verdict


class FixedPlan:
    def __init__(self, steps: Sequence[Step]) -> None:
        self.steps = steps

    def next_steps(self, planned: int, verdicts: Sequence[Verdict]) -> Sequence[Step]:
        return self.steps[planned:]
