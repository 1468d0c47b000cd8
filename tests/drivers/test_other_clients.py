"""Drivers that others wrote for the real instruments, run against the simulators."""

import numpy as np
import pytest
import pyvisa
from benches import FAMILIES, capture, sine_bench, take

from toneburst.drivers.scopes.tektronix import TektronixScope
from toneburst.drivers.simulated.afg import SimulatedAfg
from toneburst.drivers.simulated.ports import TcpPort
from toneburst.drivers.simulated.tektronix import SimulatedTektronix
from toneburst.drivers.simulated.vxi11 import Vxi11Port


def after_our_capture(opened, port, frames, **simulation):
    address = opened(port(SimulatedTektronix(sine_bench(**simulation)))).address
    scope = opened(TektronixScope(TektronixScope.Settings(driver="tektronix", address=address)))
    take(scope, capture(frames=frames))
    return address, scope.fetch(2)


def test_qcodes_fetches_the_same_curve(opened):
    from qcodes.instrument_drivers.tektronix import TektronixDPO5000

    address, ours = after_our_capture(opened, Vxi11Port, 1, faults=["zero_shifted"])
    # It asks for every channel's units, which Tektronix documents as an error without a waveform.
    opened(pyvisa.ResourceManager("@py").open_resource(address)).write("SEL:CH3 ON;CH4 ON")
    theirs = opened(TektronixDPO5000("scope", address, visalib="@py"))
    assert theirs.horizontal.sample_rate() == ours.time.sample_rate_hz
    assert theirs.channel[1].scale() == 0.5
    for encoding in ("SRIbinary", "RIBinary", "RPBinary", "SRPbinary", "ASCIi"):
        for width in (1, 2):
            theirs.data.encoding(encoding)
            theirs.waveform.bytes_per_sample(width)
            assert theirs.channel[1].waveform.trace() == pytest.approx(ours.volts[0], abs=1e-6)


@pytest.mark.parametrize("family", FAMILIES)
def test_pyvisa_gets_the_same_curve_from_the_named_preamble(opened, family):
    address, ours = after_our_capture(opened, Vxi11Port, 1, scope_family=family)
    theirs = opened(pyvisa.ResourceManager("@py").open_resource(address))
    named = theirs.query("HEAD ON;:WFMO?;:HEAD OFF").removeprefix(":WFMOUTPRE:").split(";")
    fields = dict(it.strip().split(" ", 1) for it in named)
    assert list(fields).index("XINCR") == {"dpo5000": 9, "mdo3000": 10, "mso456": 11}[family]
    codes = theirs.query_binary_values("CURV?", "h", container=np.array)
    volts = (codes - float(fields["YOFF"])) * float(fields["YMULT"]) + float(fields["YZERO"])
    assert volts == pytest.approx(ours.volts[0], abs=1e-6)


def test_pyvisa_alone_loses_an_msos_later_frames_as_it_does_on_a_real_one(opened):
    address, ours = after_our_capture(opened, Vxi11Port, 3, scope_family="mso456")
    theirs = opened(pyvisa.ResourceManager("@py").open_resource(address))
    assert 3 * len(theirs.query_binary_values("CURV?", "h")) == ours.volts.size


@pytest.mark.filterwarnings("ignore:It is not known whether")
def test_pymeasure_sets_up_the_generator(opened):
    from pymeasure.instruments.tektronix import AFG3152C

    simulator = SimulatedAfg(sine_bench(generator_model="AFG3152C"))
    address = opened(TcpPort(simulator)).address
    theirs = AFG3152C(address, visa_library="@py", read_termination="\n", write_termination="\n")
    opened(theirs.adapter)
    theirs.reset()
    theirs.ch2.waveform("SQU", frequency=128e3, amplitude=3, offset=0.25)
    theirs.ch1.shape = "ramp"
    assert (theirs.ch1.shape, theirs.ch2.shape, theirs.ch2.unit) == ("ramp", "square", "VPP")
    assert (theirs.ch2.frequency, theirs.ch2.amp_vpp, theirs.ch2.offset) == (128e3, 3, 0.25)
    assert theirs.opc() == 1
    assert theirs.check_errors() == []
    # Its `impedance` puts OUTPut under SOURce, where Tektronix has no such command.
    theirs.ch1.impedance = 100
    assert [error[0] for error in theirs.check_errors()] == [-113]
