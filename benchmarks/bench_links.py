"""Large blocks and small queries over loopback, beside pyvisa at its defaults."""

from contextlib import closing

from measuring import best_of, show  # isort: split

import numpy as np
import pyvisa

from toneburst.drivers.links.visa import VisaLink, VisaSettings
from toneburst.drivers.simulated.bench import Bench, BenchSettings
from toneburst.drivers.simulated.ports import TcpPort
from toneburst.drivers.simulated.scpi import ScpiDevice, block
from toneburst.drivers.simulated.vxi11 import Vxi11Port

SAMPLES = 1_000_000


def records():
    """Bursts that fill 40 % of the range, as ranging leaves them, in noise."""
    rng, at = np.random.default_rng(0), np.arange(SAMPLES)
    bursts = 50 * np.sin(0.3 * at) * np.exp(-(((at % 6000 - 2500) / 700) ** 2))
    codes = bursts + rng.normal(0, 1.5, SAMPLES)
    yield "8-bit shots", np.rint(codes).astype("i1")
    yield "16-bit averages", np.rint(256 * codes).astype("<i2")


def compare(port, transport):
    # It only serves bytes, so that no simulation is timed.
    device = ScpiDevice(Bench(BenchSettings(), None), "TONEBURST,BLOCKS,SIMULATED,1")
    with closing(port(device)) as served:
        link = VisaLink(VisaSettings(driver="", address=served.address))
        plain = pyvisa.ResourceManager("@py").open_resource(
            served.address, read_termination="\n", write_termination="\n", timeout=60_000
        )
        for name, codes in records():
            reply = block(codes.tobytes())
            device.on("CURVe?", lambda _, reply=reply: reply)
            steps = (
                lambda it=codes: np.frombuffer(link.query_blocks("CURV?", it.nbytes), it.dtype),
                lambda it=codes: plain.query_binary_values("CURV?", it.dtype.char),
            )
            assert all(np.array_equal(step(), codes) for step in steps)
            times_ms = (1e3 * it for it in best_of(3, 1, *steps))
            show(f"{transport}: {name}", *times_ms, "ms", 20 if port is TcpPort else None)

        steps = [lambda it=it: (it.write("*CLS"), it.query("*OPC?")) for it in (link, plain)]
        times_ms = (1e3 * it for it in best_of(3, 10, *steps))
        show(f"{transport}: a write, then a query", *times_ms, "ms")
        link.close()
        plain.close()


if __name__ == "__main__":
    print(f"A block has {SAMPLES:,} simulated samples")
    compare(TcpPort, "Socket")
    compare(Vxi11Port, "VXI-11")
