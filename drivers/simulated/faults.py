"""Named faults, and when they strike."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np
from pydantic import Field, NonNegativeInt, PositiveInt, model_validator

from ...models.schema import Schema


class Fault(Schema):
    """A bare name stands for a fault that strikes at every chance."""

    name: str
    """Which fault. Each simulator has its own."""
    instrument: str | None = None
    """The one instrument that it strikes, such as `scope`. The default is any that can have it."""
    rate: float = Field(1.0, gt=0, le=1)
    """The probability that it strikes at each chance, drawn from the simulation's seed."""
    after: NonNegativeInt = 0
    """How many chances pass before it can strike."""
    times: PositiveInt | None = None
    """How often it strikes at most."""

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, value: Any) -> Any:
        return {"name": value} if isinstance(value, str) else value


class Faults:
    """`name in faults` suits a lasting state, and `strikes` an event."""

    def __init__(self, faults: Iterable[Fault], seed: int) -> None:
        self._faults = list(faults)
        self._rng = np.random.default_rng([seed, 3])
        self._chances: Counter[Fault] = Counter()
        self._strikes: Counter[Fault] = Counter()
        self.struck: Counter[str] = Counter()

    def __contains__(self, name: str) -> bool:
        return any(fault.name == name for fault in self._faults)

    def add(self, name: str, **when: Any) -> None:
        fault = Fault(name=name, **when)
        self._chances[fault] = self._strikes[fault] = 0
        self._faults = [*(it for it in self._faults if it != fault), fault]

    def discard(self, name: str) -> None:
        self._faults = [fault for fault in self._faults if fault.name != name]

    def clear(self) -> None:
        self._faults = []

    def strikes(self, name: str, instrument: str | None = None) -> bool:
        """Each call is one chance."""
        for fault in self._faults:
            if fault.name != name or (instrument and fault.instrument not in (None, instrument)):
                continue
            self._chances[fault] += 1
            due = self._chances[fault] > fault.after and self._strikes[fault] != fault.times
            if due and self._rng.random() < fault.rate:
                self._strikes[fault] += 1
                self.struck[name] += 1
                return True
        return False
