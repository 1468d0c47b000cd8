"""Services, brokers and waiting, for the tests and the benchmarks."""

import asyncio
import json
import shutil
import subprocess
import threading
import time
from concurrent.futures import Future
from contextlib import closing, contextmanager, suppress
from http.server import BaseHTTPRequestHandler, HTTPServer

import nats
import numpy as np

from helpers import TONEBURST
from toneburst.daemon.client import NoService
from toneburst.daemon.records import (
    Conclusion,
    Findings,
    Provenance,
    Quality,
    Step,
    Target,
    Waveform,
)
from toneburst.daemon.service.fleet import RESULTS
from toneburst.daemon.service.serving import serve
from toneburst.daemon.store.reader import StoreReader
from toneburst.models.signal.timebase import TimeBase

# Debian puts it in a folder that only root has on its PATH.
NATS_SERVER = shutil.which("nats-server") or shutil.which("nats-server", path="/usr/sbin")


def until(look, patience_s=120, pause_s=0.02):
    """The first true value that `look` gives."""
    deadline_s = time.monotonic() + patience_s
    while time.monotonic() < deadline_s:
        with suppress(NoService):
            if found := look():
                return found
        time.sleep(pause_s)
    raise AssertionError(f"{look} never came true")


@contextmanager
def serving(station, folder, **options):
    """A service on a thread of this process."""
    ready, ended = Future(), Future()

    def run():
        try:
            ended.set_result(serve(station, folder, port=0, on_ready=ready.set_result, **options))
        except BaseException as error:
            (ended if ready.done() else ready).set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    served = ready.result(300)
    try:
        yield served
    finally:
        served.service.stop()
        ended.result(300)


def start_service(station_file, folder, *options, **popen):
    command = [TONEBURST, "serve", station_file, "--data", folder, "--port", "0", *options]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, **popen)


def rows(folder, query, *values):
    with closing(StoreReader(folder)) as store:
        return [tuple(row) for row in store.rows(query, *values)]


def open_scan(store, series="bench", source="simulated"):
    """A measured scan of one path, without instruments."""
    target, time_base = Target(path="A-B"), TimeBase(sample_rate_hz=1e6, samples=64)
    origin = Provenance(
        source=source,
        station={"name": series.partition("/")[0]},
        instruments={},
        model_sha256=None,
        software_version="0",
    )
    waveform = Waveform(target=target, time=time_base, quality=Quality(), volts=np.arange(64.0))
    with store.transaction():
        steps = [Step(targets=(target,), time=time_base, shots=1)]
        scan = store.begin_scan(store.series(series, source), origin, steps)
        store.add_waveforms(scan, 0, [waveform])
    return scan


def add_scan(store, condition="healthy", series="bench", source="simulated"):
    with store.transaction():
        scan = open_scan(store, series, source)
        conclusion = Conclusion(findings=Findings(condition=condition))
        store.close_scan(scan, conclusion, condition == "damaged")
    return scan


class _Receiver(BaseHTTPRequestHandler):
    def do_POST(self):
        message = json.loads(self.rfile.read(int(self.headers["content-length"])))
        if self.server.status == 200:
            self.server.received.append(message)
        self.send_response(self.server.status)
        self.end_headers()

    def log_message(self, *_):
        pass


class Webhook(HTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Receiver)
        self.url, self.status, self.received = f"http://127.0.0.1:{self.server_port}", 200, []
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def close(self):
        self.shutdown()
        self.server_close()


class Broker:
    """nats-server on loopback. It keeps its port and its files across restarts."""

    def __init__(self, folder):
        self._folder, self._port = folder, "-1"
        folder.mkdir()
        self.start()

    def start(self):
        places = ["-sd", self._folder, "--ports_file_dir", self._folder]
        command = [NATS_SERVER, "-js", "-a", "127.0.0.1", "-p", self._port, *places]
        self._process = subprocess.Popen(command, stderr=subprocess.DEVNULL)
        ports = self._folder / f"nats-server_{self._process.pid}.ports"
        self.url = json.loads(until(lambda: ports.exists() and ports.read_text()))["nats"][0]
        self._port = self.url.rpartition(":")[2]

    def results(self):
        """Every message that it holds, in order."""

        async def fetch():
            client = await nats.connect(self.url)
            stream = client.jetstream()
            count = (await stream.stream_info(RESULTS)).state.messages
            everything = await stream.subscribe("toneburst.results.*", ordered_consumer=True)
            messages = [json.loads((await everything.next_msg(60)).data) for _ in range(count)]
            await client.close()
            return messages

        return asyncio.run(fetch())

    def close(self):
        self._process.kill()
        self._process.wait()
