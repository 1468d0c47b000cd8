"""What is wrong with the equipment now. It is held in memory, since the fault may be the disk."""

import logging
from contextlib import suppress

from ..monitoring.alarms import clear_key, list_alarms, raise_alarm
from ..store.database import StoreError
from ..store.writer import Store

_log = logging.getLogger(__name__)


class Faults:
    """`standing` is replaced, never changed, so other threads may read it."""

    def __init__(self, store: Store) -> None:
        self._store = store
        alarms = list_alarms(store, category="equipment")
        self.standing = {it.key: it.message for it in alarms if it.series is None}
        self._unrecorded: set[str] = set()

    def report(self, key: str, message: str | None, alarm: bool = True) -> None:
        """None says that the fault has gone. Without `alarm`, it shows only in the status."""
        before = self.standing.get(key)
        others = {other: it for other, it in self.standing.items() if other != key}
        self.standing = others | {key: message} if message else others
        if message and message != before:
            _log.warning("%s", message)
        if alarm and (message or before):
            self._unrecorded.add(key)
        self.record()

    def forget(self, key: str) -> None:
        """For an alarm that a person has cleared."""
        self.standing = {other: it for other, it in self.standing.items() if other != key}

    def record(self) -> None:
        """Keeps an equipment alarm standing for each fault, as soon as the store allows."""
        with suppress(StoreError):
            for key in sorted(self._unrecorded):
                if message := self.standing.get(key):
                    raise_alarm(self._store, None, "equipment", key, message)
                else:
                    clear_key(self._store, None, key, "its cause has gone")
                self._unrecorded.discard(key)
