"""What every driver has in common."""

import time
from collections.abc import Callable
from typing import Protocol

from pydantic import PositiveFloat

from ..models.errors import ToneburstError
from ..models.schema import Schema

_LONGEST_PAUSE_S = 0.01


class InstrumentError(ToneburstError):
    """An instrument cannot be reached, does not answer, or refuses."""


class InstrumentSettings(Schema):
    """A driver class takes a subclass of this, which it names in its `Settings` attribute."""

    driver: str
    address: str
    timeout_s: PositiveFloat = 5.0
    """How long to wait for any one reply."""


class Instrument(Protocol):
    """Constructing a driver connects and identifies. It moves nothing and fires nothing."""

    identity: str

    def close(self) -> None: ...


def wait_until(done: Callable[[], bool], timeout_s: float, complaint: str) -> None:
    """Polls, quickly at first, so that an instrument that is nearly done costs no pause."""
    deadline_s = time.monotonic() + timeout_s
    pause_s = 0.0
    while not done():
        if time.monotonic() > deadline_s:
            raise InstrumentError(f"{complaint} (waited {timeout_s:.3g} s)")
        time.sleep(pause_s)
        pause_s = min(2 * pause_s + 2e-4, _LONGEST_PAUSE_S)
