"""Everything that depends on the operating system: endpoints, locks and child processes."""

import fcntl
import hashlib
import os
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..models.errors import ToneburstError

# Each process has a core's worth of work at most; thread pools would only fight.
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class InUse(ToneburstError):
    """Another process holds the lock."""


@contextmanager
def private_endpoint() -> Iterator[str]:
    """A ZeroMQ address that only this user can reach."""
    # A socket's path is limited to 107 bytes, which a user's TMPDIR can exceed.
    with tempfile.TemporaryDirectory(prefix="toneburst-", dir="/tmp") as folder:
        yield f"ipc://{folder}/hub"


@contextmanager
def folder_lock(folder: Path) -> Iterator[None]:
    with (folder / "lock").open("a") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InUse(
                f"{folder} is being written by another toneburst; wait, or choose another folder"
            ) from None
        yield


@contextmanager
def instrument_lock(address: str) -> Iterator[None]:
    """An abstract socket's name: one namespace for all users, and freed when the holder dies."""
    canonical = os.path.realpath(address) if address.startswith("/") else address.upper()
    with socket.socket(socket.AF_UNIX) as lock:
        try:
            lock.bind(f"\0toneburst-{hashlib.sha256(canonical.encode()).hexdigest()}")
        except OSError:
            raise InUse(f"{address} is in use by another toneburst; stop that one first") from None
        yield


class Child:
    """A fresh interpreter. Each side sees the other go as the end of `lifeline`."""

    def __init__(self, module: str, *arguments: str) -> None:
        self.lifeline, far_end = socket.socketpair()
        with far_end:
            # In its own session, so that Ctrl-C reaches only the parent, which stops it in order.
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-m", module, *arguments],
                stdin=far_end.fileno(),
                stdout=subprocess.DEVNULL,
                env=_ONE_THREAD | os.environ,
                start_new_session=True,
            )

    def end(self, grace_s: float) -> bool:
        """Whether it left in good order."""
        self.lifeline.close()
        try:
            return self.process.wait(grace_s) == 0
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()
            return False


def exit_with_parent() -> None:
    """Makes the parent's going, or SIGTERM, raise SystemExit here, so that clean-up runs."""

    def leave(*_: object) -> None:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        raise SystemExit(0)

    def watch() -> None:
        os.read(0, 1)
        signal.pthread_kill(main_thread, signal.SIGTERM)

    main_thread = threading.get_ident()
    signal.signal(signal.SIGTERM, leave)
    threading.Thread(target=watch, daemon=True).start()
