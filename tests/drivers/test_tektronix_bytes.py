"""Fixed bytes with volts worked out on paper, so that driver and simulator cannot share a slip."""

import numpy as np
import pytest
from benches import capture, sine_bench, take

from toneburst.drivers.scopes.tektronix import TektronixScope
from toneburst.drivers.simulated.ports import TcpPort
from toneburst.drivers.simulated.tektronix import SimulatedTektronix
from toneburst.drivers.simulated.vxi11 import Vxi11Port


@pytest.mark.parametrize("port", [TcpPort, Vxi11Port])
@pytest.mark.parametrize(
    ("width", "scale", "zero_code", "curve", "volts"),
    [
        # (code - 25) * 4 mV + 0.5 V, of the codes 10, 59, -128 and 127.
        (1, "4.0000E-3", "25.0000", b"#14\x0a\x3b\x80\x7f", [0.44, 0.636, -0.112, 0.908]),
        # (code - 6400) * 15.625 uV + 0.5 V, of 2560, 15114, -32768 and -2; the low byte is first.
        (
            2,
            "15.6250E-6",
            "6.4000E+3",
            b"#18\x00\x0a\x0a\x3b\x00\x80\xfe\xff",
            [0.44, 0.63615625, -0.112, 0.39996875],
        ),
    ],
)
def test_the_driver_reads_fixed_bytes(opened, port, width, scale, zero_code, curve, volts):
    simulator = SimulatedTektronix(sine_bench())
    preamble = {"NR_Pt": "4", "XINcr": "50.0000E-9", "XZEro": "12.5000E-9", "PT_Off": "1"}
    preamble |= {"YMUlt": scale, "YOFf": zero_code, "YZEro": "500.0000E-3"}
    for field, text in preamble.items():
        simulator.on(f"WFMOutpre:{field}?", lambda _, text=text: text)
    simulator.on("CURVe?", lambda _: curve)
    address = opened(port(simulator)).address
    settings = TektronixScope.Settings(driver="tektronix", address=address, sample_bytes=width)
    scope = opened(TektronixScope(settings))
    take(scope, capture(frames=1, samples=3))
    got = scope.fetch(1)
    assert got.volts.tolist() == [pytest.approx(volts, abs=1e-6)]
    assert got.time.times_s() == pytest.approx([-37.5e-9, 12.5e-9, 62.5e-9, 112.5e-9], abs=1e-15)


class Steps:
    def volts(self, shots, scope_input, time):
        return np.tile([0.5, 0.44, -0.2, 2.0], (len(shots), 1))


# At 0.1 V a division, 1 division up and 0.5 V of offset, these are 1, 0.4, -6 and 16 divisions.
@pytest.mark.parametrize(
    ("commands", "reply"),
    [
        (b"DAT:WID 1;ENC RIB", b"4.00000E-03;2.50000E+01;#14\x19\x0a\x80\x7f"),
        (b"DAT:WID 1;ENC RPB", b"4.00000E-03;1.53000E+02;#14\x99\x8a\x00\xff"),
        (b"DAT:WID 2;ENC RIB", b"1.56250E-05;6.40000E+03;#18\x19\x00\x0a\x00\x80\x00\x7f\x00"),
        (b"DAT:WID 2;ENC SRI", b"1.56250E-05;6.40000E+03;#18\x00\x19\x00\x0a\x00\x80\x00\x7f"),
        (b"DAT:WID 1;ENC ASCI", b"4.00000E-03;2.50000E+01;25,10,-128,127"),
    ],
)
def test_the_simulator_writes_fixed_bytes(commands, reply):
    simulator = SimulatedTektronix(sine_bench())
    simulator.bench.signals = Steps()
    setup = (
        b"HEAD 0;:CH1:SCA 0.1;POS 1;OFFS 0.5;:DAT:STOP 4;:ACQ:STATE RUN;:TRIG:STATE?;:TRIG FORC\n"
    )
    simulator.receive(bytearray(setup))
    assert simulator.receive(bytearray(commands + b";:WFMO:YMU?;YOF?;:CURV?\n")) == reply + b"\n"
