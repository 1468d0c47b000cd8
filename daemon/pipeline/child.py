"""The main loop of every child process: ask for a job, do it, and ask again."""

import gc
import logging
import sys
import time
import traceback
from collections.abc import Generator
from contextlib import closing, suppress
from pkgutil import resolve_name
from typing import Protocol

import zmq

from ...models.errors import ToneburstError
from ..host import exit_with_parent, parent_is_suspended
from .messages import ERRORS, Answer, Cancel, Failed, Idle, Measured, Message, Waiting, decode

_log = logging.getLogger(__name__)

_SUSPENDED_POLL_S = 0.1
_WORKERS = {
    "acquisition": "toneburst.daemon.acquisition.worker:AcquisitionWorker",
    "analysis": "toneburst.daemon.pipeline.analysis_worker:AnalysisWorker",
    "simulation": "toneburst.daemon.simulation.worker:SimulationWorker",
}


class Worker(Protocol):
    def work(self, job: Message) -> Generator[Message, None, None]: ...

    def close(self) -> None: ...


class _Cancelled(Exception):
    pass


class _Parent:
    """The hub, as a child sees it. For acquisition it is the Supervisor."""

    def __init__(self, endpoint: str, identity: str) -> None:
        self._leaving = exit_with_parent()
        self._socket = zmq.Context().socket(zmq.DEALER)
        self._socket.identity, self._socket.linger = identity.encode(), 0
        self._socket.connect(endpoint)
        self._job_id = b"0"

    def send(self, message: Message) -> None:
        # Acquisition sends before it reconnects and before it fires.
        if self._leaving.is_set():
            raise SystemExit(0)
        self._socket.send_multipart([self._job_id, *message.encode()])

    def next_job(self) -> Message:
        while True:
            self._job_id, *frames = self._socket.recv_multipart()
            # These can cross with the end of the job that they were meant for.
            if not isinstance(job := decode(frames), Cancel | Answer | Failed):
                return job

    def raise_if_cancelled(self) -> None:
        if self._socket.poll(0):  # unless a question is open, only Cancel is sent during a job
            raise _Cancelled

    def expect(self, silence_s: float | None) -> None:
        self.send(Waiting(patience_s=silence_s))

    def ask(self, question: str, timeout_s: float) -> None:
        self.send(Waiting(patience_s=timeout_s + 60, question=question))
        if not self._socket.poll(round(1000 * timeout_s)):
            raise ToneburstError(f"nobody answered within {timeout_s:g} s: {question}")
        reply = decode(self._socket.recv_multipart()[1:])
        if isinstance(reply, Failed):
            reply.raise_()
        if isinstance(reply, Cancel):
            raise _Cancelled
        self.expect(None)


def serve(role: str, endpoint: str, identity: str) -> None:
    # At the usual threshold, a quarter of the time to import torch goes on collecting nothing.
    gc.set_threshold(20_000)
    parent = _Parent(endpoint, identity)
    build = resolve_name(_WORKERS[role])
    worker: Worker = build(parent) if role == "acquisition" else build()
    gc.freeze()  # so that no later collection looks through the modules
    with closing(worker):
        parent.send(Idle())
        while True:
            parent.send(_work(worker, parent.next_job(), parent))


def _work(worker: Worker, job: Message, parent: _Parent) -> Idle | Failed:
    try:
        with suppress(_Cancelled), closing(worker.work(job)) as replies:
            for reply in replies:
                parent.send(reply)
                if isinstance(reply, Measured):
                    _hold_while_suspended()
                parent.raise_if_cancelled()
    except ToneburstError as error:
        cause = next((name for name, it in ERRORS.items() if isinstance(error, it)), "failure")
        return Failed.model_validate({"cause": cause, "explanation": str(error)})
    except Exception as error:
        traceback.print_exc()
        return Failed(cause="failure", explanation=f"a bug in toneburst: {error!r}")
    return Idle()


def _hold_while_suspended() -> None:
    """Whoever pressed Ctrl-Z takes the laser to be idle, and nobody is watching over it."""
    if parent_is_suspended():
        _log.warning("Suspended, with the source off. It fires again when toneburst is continued.")
        while parent_is_suspended():
            time.sleep(_SUSPENDED_POLL_S)


if __name__ == "__main__":
    try:
        serve(*sys.argv[1:])
    except ToneburstError as error:  # from closing; the status has the parent try for itself
        sys.exit(str(error))
