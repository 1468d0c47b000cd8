"""Everything that depends on the operating system: endpoints, locks, processes and memory."""

import ctypes
import fcntl
import hashlib
import os
import re
import secrets
import select
import signal
import socket
import subprocess
import sys
import tempfile
import termios
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ..drivers.links.addresses import canonical_address
from ..models.errors import ToneburstError

# Each process has a core's worth of work at most; thread pools would only fight.
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
# Looking for plug-ins reads the metadata of every installed package.
_NO_PLUG_INS = {"PYDANTIC_DISABLE_PLUGINS": "__all__"}
_PULSE_S = 0.5
# Made once: each new Path interns its parts, and the churn enlarges that table by a megabyte.
_PARENT_STATUS = Path(f"/proc/{os.getppid()}/stat")
_LIBC = ctypes.CDLL(None)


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


def folder_is_locked(folder: Path) -> bool:
    """Holds the lock for an instant, which is why a writer tries more than once."""
    try:
        with (folder / "lock").open() as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except FileNotFoundError:
        return False
    except BlockingIOError:
        return True
    return False


@contextmanager
def instrument_lock(address: str, briefly: bool = False) -> Iterator[None]:
    """An abstract socket's name: one namespace for all users, and freed when the holder dies.

    One who holds it `briefly` is hidden from `instrument_holder`, and so is waited for.
    """
    with socket.socket(socket.AF_UNIX) as lock:
        try:
            lock.bind("\0" + _socket_name("lock", canonical_address(address)))
        except OSError:
            raise InUse(f"{address} is in use by another toneburst; stop that one first") from None
        if not briefly:
            lock.listen(socket.SOMAXCONN)
        yield


def instrument_holder(address: str) -> int | None:
    """The id of the process that holds an instrument."""
    return _knock(_socket_name("lock", canonical_address(address)))


def halt_listener(name: str) -> socket.socket:
    """Becomes readable when any process calls `request_halt` with this name."""
    listener = socket.socket(socket.AF_UNIX)
    listener.bind(f"\0{_socket_name('halt', name)}-{secrets.token_hex(8)}")
    listener.listen(socket.SOMAXCONN)
    listener.setblocking(False)
    return listener


def request_halt(name: str) -> set[int]:
    """The ids of the processes that were listening. The request waits for one that is busy."""
    pattern = f"@({_socket_name('halt', name)}-[0-9a-f]+)$".encode()
    names = set(re.findall(pattern, Path("/proc/net/unix").read_bytes(), re.MULTILINE))
    return {pid for it in names if (pid := _knock(it.decode())) is not None}


def stop_process(pid: int, at_once: bool) -> None:
    """Another user's process is left to its parent."""
    with suppress(ProcessLookupError, PermissionError):
        os.kill(pid, signal.SIGKILL if at_once else signal.SIGTERM)


def _socket_name(purpose: str, name: str) -> str:
    return f"toneburst-{purpose}-{hashlib.sha256(os.fsencode(name)).hexdigest()[:32]}"


def _knock(name: str) -> int | None:
    with socket.socket(socket.AF_UNIX) as caller:
        caller.setblocking(False)
        if caller.connect_ex(f"\0{name}"):
            return None
        credentials = caller.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)
    return int.from_bytes(credentials[:4], sys.byteorder)


@contextmanager
def signals_deferred() -> Iterator[None]:
    """SIGTERM and Ctrl-C take effect only after the block."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    arrived: list[int] = []
    handlers = {
        number: signal.signal(number, lambda it, _: arrived.append(it))
        for number in (signal.SIGTERM, signal.SIGINT)
    }
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        for it in arrived:
            signal.raise_signal(it)


class Child:
    """A fresh interpreter. Each side sees the other go as the end of `lifeline`.

    The child also sends a pulse along it, which stops if the whole process is frozen.
    """

    def __init__(self, module: str, *arguments: str) -> None:
        self.lifeline, far_end = socket.socketpair()
        self.pulse_s = time.monotonic()
        with far_end:
            # In its own session, so that Ctrl-C reaches only the parent, which stops it in order.
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-m", module, *arguments],
                stdin=far_end.fileno(),
                stdout=subprocess.DEVNULL,
                env=_ONE_THREAD | _NO_PLUG_INS | os.environ,
                start_new_session=True,
            )

    def take_pulse(self) -> bool:
        """For when the lifeline is readable. False if the child has gone."""
        self.pulse_s = time.monotonic()
        return bool(self.lifeline.recv(4096))

    def end(self, grace_s: float) -> bool:
        """Whether it left in good order."""
        self.lifeline.close()
        try:
            return self.process.wait(grace_s) == 0
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()
            return False


def exit_with_parent() -> threading.Event:
    """Makes the parent's going, or SIGTERM, raise SystemExit here, so that clean-up runs.

    An error in that clean-up replaces the SystemExit, and may be handled. The event stays set.
    """

    def leave(*_: object) -> None:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        leaving.set()
        raise SystemExit(0)

    def watch() -> None:
        with suppress(OSError):
            while not select.select([0], [], [], _PULSE_S)[0]:
                if select.select([], [0], [], 0)[1]:
                    os.write(0, b".")
        signal.pthread_kill(main_thread, signal.SIGTERM)

    main_thread, leaving = threading.get_ident(), threading.Event()
    signal.signal(signal.SIGTERM, leave)
    threading.Thread(target=watch, daemon=True).start()
    return leaving


def parent_is_suspended() -> bool:
    """As by Ctrl-Z, which does not reach a child in a session of its own."""
    try:
        status = _PARENT_STATUS.read_bytes()
    except OSError:
        return False
    return status.rpartition(b") ")[2].startswith(b"T")


def release_freed_memory() -> None:
    """Left to itself, glibc keeps tens of megabytes of it, by the luck of what lies above."""
    _LIBC.malloc_trim(0)


def discard_typed_input() -> None:
    if os.isatty(0):
        termios.tcflush(0, termios.TCIFLUSH)
