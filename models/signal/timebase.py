"""When a record's samples were taken."""

import math

import numpy as np
from pydantic import PositiveFloat, PositiveInt

from ..schema import Floats, Schema


class TimeBase(Schema):
    sample_rate_hz: PositiveFloat
    samples: PositiveInt
    t0_s: float = 0.0
    """The time of the first sample."""

    @property
    def end_s(self) -> float:
        return self.t0_s + self.samples / self.sample_rate_hz

    def times_s(self) -> Floats:
        return self.t0_s + np.arange(self.samples) / self.sample_rate_hz

    def shifted(self, by_s: float) -> "TimeBase":
        return self.model_copy(update={"t0_s": self.t0_s + by_s})

    def covers(self, other: "TimeBase") -> bool:
        """Whether it spans `other` to within a sample, at that rate or a higher one."""
        slack_s = 1 / other.sample_rate_hz
        return (
            self.sample_rate_hz >= other.sample_rate_hz * (1 - 1e-9)
            and self.t0_s < other.t0_s + slack_s
            and self.end_s > other.end_s - slack_s
        )

    def between(self, start_s: float, end_s: float) -> slice:
        """The samples from `start_s` up to `end_s`, as far as the record has them."""
        first, last = (
            min(max(math.ceil((time_s - self.t0_s) * self.sample_rate_hz - 1e-6), 0), self.samples)
            for time_s in (start_s, end_s)
        )
        return slice(first, last)
