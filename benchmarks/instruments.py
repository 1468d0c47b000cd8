"""Times the scope driver against its simulator, both in this process and over loopback."""

import time
from contextlib import closing

import numpy as np

from toneburst.drivers.scopes.role import Capture, Trigger
from toneburst.drivers.scopes.tektronix import TektronixScope
from toneburst.drivers.simulated.bench import Bench, BenchSettings
from toneburst.drivers.simulated.ports import TcpPort
from toneburst.drivers.simulated.tektronix import SimulatedTektronix
from toneburst.drivers.simulated.vxi11 import Vxi11Port
from toneburst.models.signal.timebase import TimeBase


class LineFeeds:
    """Every sample's high byte is a line feed, which is the slowest case for a naive reader."""

    def volts(self, shots, scope_input, time):
        return np.full((len(shots), time.samples), 0.2, np.float32)


def cpu_s(step, repeats):
    step()
    start_s = time.process_time()
    for _ in range(repeats):
        step()
    return (time.process_time() - start_s) / repeats


def measure(family, port):
    bench = Bench(BenchSettings(scope_family=family), LineFeeds())
    bench.period_s = 0.1
    with closing(port(SimulatedTektronix(bench))) as served:
        settings = TektronixScope.Settings(driver="tektronix", address=served.address)
        with closing(TektronixScope(settings)) as scope:

            def path(samples, shots):
                wanted = TimeBase(sample_rate_hz=25e6, samples=samples)
                scope.configure(Capture(wanted, {1: 2.5}, shots, Trigger()))
                scope.arm()
                scope.wait(5)
                scope.fetch(1)

            return cpu_s(lambda: path(6000, 8), 100), 10 / cpu_s(lambda: path(5_000_000, 1), 2)


if __name__ == "__main__":
    for family in ("dpo5000", "mso456", "mdo3000"):
        for port in (TcpPort, Vxi11Port):
            path_s, megabytes_per_s = measure(family, port)
            print(f"{family} {port.__name__}: {1e3 * path_s:.1f} ms, {megabytes_per_s:.0f} MB/s")
