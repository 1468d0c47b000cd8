import pytest
from benches import sine_bench

from toneburst.drivers.instrument import InstrumentError
from toneburst.drivers.interlock import Interlocked
from toneburst.drivers.simulated.ports import TerminalPort
from toneburst.drivers.simulated.sc10 import SimulatedSc10
from toneburst.drivers.sources.sc10 import Sc10Shutter


@pytest.fixture
def simulator():
    return SimulatedSc10(sine_bench())


@pytest.fixture
def connect(opened, simulator):
    address = opened(TerminalPort(simulator)).address
    return lambda: opened(Sc10Shutter(Sc10Shutter.Settings(driver="sc10", address=address)))


def test_a_shutter_that_runs_by_itself_is_stopped_before_it_is_made_manual(
    connect, simulator, monkeypatch
):
    simulator.receive(bytearray(b"mode=2\rens\r"))
    states, answer = set(), simulator.answer

    def watched(message):
        states.add((simulator.mode, simulator.enabled))
        return answer(message)

    monkeypatch.setattr(simulator, "answer", watched)
    connect()
    assert states == {("2", True), ("2", False), ("1", False)}


def test_half_a_toggle_from_the_last_connection_opens_nothing(connect, simulator):
    shutter = connect()
    shutter._link.write("ens")
    shutter.close()
    assert "SC10" in connect().identity
    assert not simulator.enabled


def test_a_tripped_interlock_is_no_ordinary_fault(connect, simulator):
    simulator.bench.faults.add("interlock_tripped")
    with pytest.raises(Interlocked):
        connect().fire(1)


def test_a_blade_that_sticks_is_reported_though_the_controller_is_disabled(connect, simulator):
    shutter = connect()
    shutter.fire(1)
    simulator.bench.faults.add("shutter_stuck_open")
    shutter._timeout_s = 0.01
    with pytest.raises(InstrumentError, match="STILL OPEN"):
        shutter.off()
    assert not simulator.enabled
