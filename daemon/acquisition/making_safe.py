"""Turns a station's source off from outside the process that drives it."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager

from ...drivers.instrument import InstrumentSettings
from ...drivers.registry import connect
from ..host import InUse, instrument_holder, instrument_lock, signals_deferred, stop_process
from ..station.schema import Instruments

# A holder gets this long to close the shutter itself, before it is killed.
_GRACE_S = 2.0
_GIVE_UP_S = 20.0
_PAUSE_S = 0.02


def turn_source_off(instruments: Instruments) -> None:
    """For when the process that held the rig can no longer be trusted to have done so."""
    with signals_deferred():
        turn_off(instruments.source, evict=False)


def turn_off(source: InstrumentSettings, evict: bool) -> tuple[str, set[int]]:
    """Returns the source's identity once it has confirmed, and the processes that were stopped."""
    with (
        _taken_over(source.address, evict) as stopped,
        closing(connect("source", source)) as driver,
    ):
        driver.off()
        return driver.identity, stopped


@contextmanager
def _taken_over(address: str, evict: bool) -> Iterator[set[int]]:
    stopped: set[int] = set()
    started_s = time.monotonic()
    with ExitStack() as held:
        while address:
            try:
                held.enter_context(instrument_lock(address, briefly=True))
                break
            except InUse:
                waited_s = time.monotonic() - started_s
                holder = instrument_holder(address)
                if waited_s > _GIVE_UP_S or (holder and not evict):
                    raise
            if holder and (holder not in stopped or waited_s > _GRACE_S):
                stop_process(holder, at_once=holder in stopped)
                stopped.add(holder)
            time.sleep(_PAUSE_S)
        yield stopped
