"""The main loop of every child process: ask for a job, do it, and ask again."""

import sys
import traceback
from collections.abc import Generator
from contextlib import closing
from pkgutil import resolve_name
from typing import Protocol

import zmq

from ...models.errors import BadInput, ToneburstError
from ..host import exit_with_parent
from .messages import Cancel, Failed, Idle, Message, decode

_WORKERS = {
    "acquisition": "toneburst.daemon.acquisition.worker:AcquisitionWorker",
    "analysis": "toneburst.daemon.pipeline.analysis_worker:AnalysisWorker",
    "simulation": "toneburst.daemon.simulation.worker:SimulationWorker",
}


class Worker(Protocol):
    def work(self, job: Message) -> Generator[Message, None, None]: ...

    def close(self) -> None: ...


def serve(role: str, endpoint: str, identity: str) -> None:
    exit_with_parent()
    hub = zmq.Context().socket(zmq.DEALER)
    hub.identity, hub.linger = identity.encode(), 0
    hub.connect(endpoint)
    worker: Worker = resolve_name(_WORKERS[role])()
    with closing(worker):
        hub.send_multipart([b"0", *Idle().encode()])
        while True:
            job_id, *frames = hub.recv_multipart()
            if not isinstance(job := decode(frames), Cancel):
                ending = _work(worker, job, hub, job_id)
                hub.send_multipart([job_id, *ending.encode()])


def _work(worker: Worker, job: Message, hub: zmq.Socket[bytes], job_id: bytes) -> Idle | Failed:
    try:
        with closing(worker.work(job)) as replies:
            for reply in replies:
                hub.send_multipart([job_id, *reply.encode()])
                if hub.poll(0):  # during a job, only Cancel is ever sent
                    break
    except BadInput as error:
        return Failed(cause="bad_input", explanation=str(error))
    except ToneburstError as error:
        return Failed(cause="failure", explanation=str(error))
    except Exception as error:
        traceback.print_exc()
        return Failed(cause="failure", explanation=f"a bug in toneburst: {error!r}")
    return Idle()


if __name__ == "__main__":
    serve(*sys.argv[1:])
