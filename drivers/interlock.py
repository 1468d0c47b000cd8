"""The one failure that is never retried."""

from .instrument import InstrumentError


class Interlocked(InstrumentError):
    """An interlock or an emergency stop has tripped: a person may be at the bench."""
