"""Runs many simulated stations against one broker, SIGKILLs the broker, and counts what arrived.

python benchmarks/fleet.py --stations 20
"""

import argparse
import json
import random
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack, closing
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests" / "support"))

from services import Broker, rows, start_service, until

from helpers import small_plate, write_station
from toneburst.daemon.client import Client
from toneburst.daemon.service.fleet import list_stations
from toneburst.daemon.service.outbox import FORWARDED

SENT = f"SELECT id, type FROM events WHERE type IN {FORWARDED}"


def run(stations, outages, seed, folder):
    rng, services, clients = random.Random(seed), {}, []
    with ExitStack() as stack:
        broker = stack.enter_context(closing(Broker(folder / "broker")))
        settings = {"fleet": {"url": broker.url, "heartbeat_s": 3}, "retry_s": 1}
        for name in (f"station-{number:02}" for number in range(stations)):
            (folder / name).mkdir()
            file = write_station(folder / name, small_plate(2, name=name, service=settings))
            log = stack.enter_context((folder / name / "log").open("w"))
            services[name] = start_service(file, folder / name, "--simulate", stderr=log)
            stack.callback(services[name].wait)
            stack.callback(services[name].terminate)
            clients.append(stack.enter_context(Client.of(folder / name)))
            until(clients[-1].status, pause_s=0.2)

        def queue_scans():
            return [(client, client.run_now().id) for client in clients]

        for _ in range(outages):
            runs = queue_scans() + queue_scans()
            client, run_id = rng.choice(runs[:stations])
            client.wait(run_id)
            time.sleep(rng.uniform(0, 0.05))
            broker.close()
            assert all(client.wait(run_id).state == "done" for client, run_id in runs)
            runs = queue_scans()
            broker.start()
            assert all(client.wait(run_id).state == "done" for client, run_id in runs)

        def stored():
            return Counter((name, *row) for name in services for row in rows(folder / name, SENT))

        until(lambda: not stored() - _received(broker), pause_s=0.5)
        sent, received = stored(), _received(broker)
        services["station-00"].kill()

        def silent():
            return [it["station"] for it in list_stations(broker.url) if it["state"] == "silent"]

        until(lambda: silent() == ["station-00"], pause_s=0.5)
        return {
            "stations_listed": len(list_stations(broker.url)),
            "broker_kills": outages,
            "stored": dict(Counter(kind for _, _, kind in sent)),
            "missing": (sent - received).total(),
            "duplicated": sum(count - 1 for count in received.values()),
        }


def _received(broker):
    return Counter((it["station"], it["event"], it["type"]) for it in broker.results())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--stations", type=int, default=20)
    parser.add_argument("--outages", type=int, default=3)
    parser.add_argument("--seed", type=int, default=1)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        print(json.dumps(run(given.stations, given.outages, given.seed, Path(scratch)), indent=2))
