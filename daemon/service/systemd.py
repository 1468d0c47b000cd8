"""systemd's notify protocol, and logs that suit its journal."""

import logging
import os
import socket
import time
from contextlib import suppress

_PRIORITIES = {logging.CRITICAL: 2, logging.ERROR: 3, logging.WARNING: 4, logging.INFO: 6}


class Notifier:
    """Does nothing when not run by systemd."""

    def __init__(self) -> None:
        address = os.environ.get("NOTIFY_SOCKET", "")
        self._address = "\0" + address[1:] if address.startswith("@") else address
        self._feed_every_s = int(os.environ.get("WATCHDOG_USEC", 0)) / 1e6 / 10
        self._feed_at_s = 0.0
        self._status = ""

    def send(self, message: str) -> None:
        if self._address:
            with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as link, suppress(OSError):
                link.settimeout(5)
                link.connect(self._address)
                link.send(message.encode())

    def show(self, status: str) -> None:
        if status != self._status:
            self._status = status
            self.send(f"STATUS={' '.join(status.split())}")

    def feed_watchdog(self) -> None:
        if self._feed_every_s and time.monotonic() >= self._feed_at_s:
            self._feed_at_s = time.monotonic() + self._feed_every_s
            self.send("WATCHDOG=1")


class _JournalFormat(logging.Formatter):
    """The journal has its own time stamps, and reads a priority from the start of each line."""

    def format(self, record: logging.LogRecord) -> str:
        priority = _PRIORITIES.get(record.levelno, 7)
        return "\n".join(f"<{priority}>{line}" for line in super().format(record).splitlines())


def log_to_standard_error() -> None:
    handler = logging.StreamHandler()
    stream = os.fstat(2)
    in_journal = os.environ.get("JOURNAL_STREAM") == f"{stream.st_dev}:{stream.st_ino}"
    plain = logging.Formatter("%(asctime)s %(levelname)s %(message)s", "%Y-%m-%dT%H:%M:%S%z")
    handler.setFormatter(_JournalFormat() if in_journal else plain)
    logging.getLogger().addHandler(handler)
    logging.getLogger("toneburst").setLevel(logging.INFO)
