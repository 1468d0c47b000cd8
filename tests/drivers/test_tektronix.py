import numpy as np
import pytest

from toneburst.drivers.instrument import InstrumentError
from toneburst.drivers.scopes.role import Capture, Trigger
from toneburst.drivers.scopes.tektronix import TektronixScope, TektronixSettings
from toneburst.drivers.simulated.bench import Bench, BenchSettings
from toneburst.drivers.simulated.ports import TcpPort
from toneburst.drivers.simulated.tektronix import SimulatedTektronix
from toneburst.models.signal.timebase import TimeBase


class Sine:
    def volts(self, shots, scope_input, time):
        return np.tile(scope_input * np.sin(2e6 * time.times_s()), (len(shots), 1))


@pytest.fixture
def simulator():
    bench = Bench(BenchSettings(), Sine())
    bench.period_s = 0.1
    return SimulatedTektronix(bench)


@pytest.fixture
def scope(opened, simulator):
    address = opened(TcpPort(simulator)).address
    return opened(TektronixScope(TektronixSettings(driver="tektronix", address=address)))


def capture(t0_s=0.0, frames=3, range_v=2.5, **trigger):
    time = TimeBase(sample_rate_hz=20e6, samples=1500, t0_s=t0_s)
    return Capture(time, {1: range_v, 2: range_v}, frames, Trigger(**trigger))


def take(scope, wanted):
    scope.configure(wanted)
    scope.arm()
    scope.wait(0.05)


@pytest.mark.parametrize("frames", [1, 3])
@pytest.mark.parametrize("t0_s", [0, -20e-6, 110e-6, -200e-6])
def test_fetches_the_asked_window_in_volts(scope, t0_s, frames):
    take(scope, capture(t0_s, frames))
    for scope_input in (1, 2):
        got = scope.fetch(scope_input)
        assert got.volts.shape == (frames, 1500)
        assert got.time.t0_s == pytest.approx(t0_s, abs=25e-9)
        expected = scope_input * np.sin(2e6 * got.time.times_s())
        assert np.abs(got.volts - expected).max() <= 0.0101  # half of an 8-bit step


def test_clipped_samples_lie_on_the_rails(scope):
    take(scope, capture(range_v=1.5))
    fits, clipped = scope.fetch(1), scope.fetch(2)
    assert fits.volts.max() < fits.rails_v[1] <= clipped.volts.max()
    assert clipped.volts.min() <= clipped.rails_v[0]


@pytest.mark.parametrize("trigger", [{"source": "CH4"}, {"level_v": 7}])
def test_a_wrong_trigger_times_out(scope, trigger):
    with pytest.raises(InstrumentError, match="no trigger"):
        take(scope, capture(**trigger))


def test_a_scope_stopped_by_hand_does_not_pass_off_its_old_record(scope, simulator):
    take(scope, capture())
    scope.arm()
    simulator.digitiser.stop()
    with pytest.raises(InstrumentError, match="stopped after 0 of 3"):
        scope.wait(1)


def test_the_simulator_follows_the_scpi_grammar(simulator):
    def ask(text):
        return simulator.receive(bytearray(text + b"\n"))

    assert ask(b"trigger:a:mode normal;:TRIG:A:MOD?") == b":TRIGGER:A:MODE NORMAL\n"
    assert ask(b"VERB OFF;:TRIG:A:TYP?;*CLS;MOD?") == b":TRIG:A:TYP EDGE;:TRIG:A:MOD NORM\n"
    assert ask(b"HEAD 0;:TRIGG:A:MOD?") == b""
    assert ask(b"*ESR?;ALLEV?").startswith(b'32;113,"Undefined header')
