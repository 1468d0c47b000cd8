"""A service's peak memory over a scan and its report, and the processor time it takes when idle."""

import sys
import tempfile
import time
from pathlib import Path

from measuring import cpu_s_of, peak_mb_of, served

from toneburst.daemon.client import Client
from toneburst.daemon.station.loading import template

IDLE_S = 10

for kind in sys.argv[1:] or ["plate"]:
    with tempfile.TemporaryDirectory() as data, served(template(kind), Path(data)) as (_, get):
        with Client.of(Path(data)) as client:
            client.wait(client.run_now().id)
            get("/api/views/report")
            pids = client.status().equipment.processes
        peaks_mb = {role: peak_mb_of(pid) for role, pid in pids.items()}
        before_s = {role: cpu_s_of(pid) for role, pid in pids.items()}
        time.sleep(IDLE_S)
        idle_s = sum(cpu_s_of(pid) - before_s[role] for role, pid in pids.items())
    print(f"A simulated {kind}:", ", ".join(f"{key} {it:.0f} MB" for key, it in peaks_mb.items()))
    print(f"  Acquisition: {peaks_mb['acquisition']:.0f} MB; target 150")
    service_mb = sum(peaks_mb.values()) - peaks_mb["simulation"]
    print(f"  The service, without the simulated instruments: {service_mb:.0f} MB; target 700")
    print(f"  Idle: {100 * idle_s / IDLE_S:.2f} % of a core; target 1")
