import numpy as np
import pytest
from benches import sine_bench

from toneburst.drivers.instrument import InstrumentError
from toneburst.drivers.simulated.afg import SimulatedAfg
from toneburst.drivers.simulated.ports import TcpPort
from toneburst.drivers.simulated.tektronix import SimulatedTektronix
from toneburst.drivers.simulated.vxi11 import Vxi11Port
from toneburst.drivers.sources.afg import AfgGenerator
from toneburst.models.errors import BadInput
from toneburst.models.physics.tonebursts import Burst

TIME_S = np.arange(-100, 3000) * 1e-7
PAIR = (
    Burst(frequency_hz=128e3, cycles=5, amplitude_v=2),
    Burst(frequency_hz=128e3, cycles=5, amplitude_v=1.5, delay_s=2e-6, phase_rad=np.pi),
)


@pytest.fixture
def connect(opened):
    def build(port=TcpPort, load_ohm=None, **simulation):
        simulator = SimulatedAfg(sine_bench(**simulation))
        address = opened(port(simulator)).address
        settings = AfgGenerator.Settings(driver="afg", address=address, load_ohm=load_ohm)
        return opened(AfgGenerator(settings)), simulator

    return build


def assert_plays(generator, simulator, drive, share=1.0):
    generator.load(drive, 0.05)
    assert not any(map(simulator.is_on, simulator.channels))
    generator.fire(1)
    assert simulator.bench.period_s == pytest.approx(0.05)
    for output, burst in zip(simulator.bench.drive, drive, strict=False):
        assert np.abs(output.volts(TIME_S) - share * burst.volts(TIME_S)).max() < 1e-3
    assert not any(output.volts(TIME_S).any() for output in simulator.bench.drive[len(drive) :])
    generator.off()
    assert simulator.bench.period_s is None


@pytest.mark.parametrize("model", ["AFG3052C", "AFG31052"])
@pytest.mark.parametrize("quirks", [[], SimulatedAfg.quirks])
@pytest.mark.parametrize("port", [TcpPort, Vxi11Port])
def test_each_channel_plays_its_own_burst(connect, model, quirks, port):
    generator, simulator = connect(port, generator_model=model, quirks=quirks)
    for drive in (PAIR, PAIR[::-1], PAIR[:1], (PAIR[0], PAIR[0]), PAIR):
        assert_plays(generator, simulator, drive)
    assert bool(simulator.flash_writes) == bool(quirks and model == "AFG3052C")


@pytest.mark.parametrize("model", ["AFG3021C", "AFG31021"])
def test_a_one_channel_model_plays_one_burst_and_refuses_two(connect, model):
    generator, simulator = connect(generator_model=model)
    assert_plays(generator, simulator, PAIR[:1])
    with pytest.raises(BadInput, match="drives 2 channels"):
        generator.load(PAIR, 0)


@pytest.mark.parametrize(("told", "real", "share"), [(50, 50, 1), (None, 50, 0.5), (50, None, 2)])
def test_the_voltage_follows_the_load(connect, told, real, share):
    assert_plays(*connect(load_ohm=told, generator_load_ohm=real), PAIR, share)


def test_a_sweep_uploads_its_record_once(connect):
    generator, simulator = connect()
    generator.load(PAIR[:1], 0)
    simulator.bench.faults.add("upload_corrupted")
    for frequency_hz in (40e3, 77e3, 260e3):
        burst = PAIR[0].model_copy(update={"frequency_hz": frequency_hz})
        assert_plays(generator, simulator, (burst,))


def test_a_burst_past_a_limit_is_refused_before_it_plays(connect):
    generator, simulator = connect()
    simulator.receive(bytearray(b"SOUR2:VOLT:LIM:HIGH 0.5\n"))
    with pytest.raises(BadInput, match="channel 2 is limited to 1 V"):
        generator.load(PAIR, 0)
    with pytest.raises(BadInput, match="limited to 10 V"):
        generator.load((PAIR[0].model_copy(update={"amplitude_v": 11}),), 0)
    with pytest.raises(InstrumentError, match="no burst is loaded"):
        generator.fire(1)


@pytest.mark.parametrize("quirks", [[], ["refuses_out_of_range"]])
def test_an_amplitude_that_is_not_taken_is_noticed(connect, quirks):
    generator, _ = connect(quirks=quirks)
    with pytest.raises(BadInput if quirks else InstrumentError, match="AMPL is"):
        generator.load((PAIR[0].model_copy(update={"amplitude_v": 1e-3}),), 0)


def test_a_spoilt_upload_is_noticed_and_made_again(connect):
    generator, simulator = connect(faults=[{"name": "upload_corrupted", "times": 1}])
    with pytest.raises(InstrumentError, match="does not hold what was sent"):
        generator.load(PAIR, 0)
    assert_plays(generator, simulator, PAIR)


@pytest.mark.parametrize("change", ["FREQ 2E4", "VOLT 9", "FUNC SIN", "BURS:STAT OFF"])
def test_a_burst_changed_at_the_panel_is_not_played(connect, change):
    generator, simulator = connect()
    generator.load(PAIR, 0)
    simulator.receive(bytearray(f"SOUR2:{change}\n".encode()))
    with pytest.raises(InstrumentError, match="nobody is at its panel"):
        generator.fire(1)
    assert not any(map(simulator.is_on, simulator.channels))


@pytest.mark.parametrize(("quirks", "delay_s"), [([], 2e-5), (["sync_after_delay"], 0)])
def test_the_simulators_sync_comes_before_or_after_its_delay(quirks, delay_s):
    simulator = SimulatedAfg(sine_bench(quirks=quirks))
    simulator.receive(bytearray(b"FUNC EMEM;:BURS:MODE TRIG;TDEL 2E-5;STAT 1;:OUTP ON\n"))
    assert simulator.bench.drive[0].delay_s == delay_s


def test_an_output_that_stays_on_is_reported(connect):
    generator, simulator = connect()
    generator.load(PAIR, 0)
    generator.fire(1)
    simulator.bench.faults.add("output_stuck_on")
    with pytest.raises(InstrumentError, match="MAY STILL BE ON"):
        generator.off()


def test_a_scope_at_the_address_is_refused(opened):
    address = opened(TcpPort(SimulatedTektronix(sine_bench()))).address
    with pytest.raises(BadInput, match="not an AFG"):
        AfgGenerator(AfgGenerator.Settings(driver="afg", address=address))


def test_the_simulator_plays_fixed_bytes():
    simulator = SimulatedAfg(sine_bench(generator_load_ohm=50))
    simulator.receive(
        bytearray(
            b"DATA EMEM,#18\x1f\xff\x3f\xfe\x00\x00\xdf\xff\n"
            b"FUNC EMEM;FREQ 1E3;VOLT 4;PHAS 0;:VOLT:OFFS 0;:BURS:MODE TRIG;NCYC 1;TDEL 0;STAT 1\n"
            b"OUTP ON\n"
        )
    )
    time_s = np.array([0, 0.25, 0.5, 0.75, 1.25]) * 1e-3
    assert simulator.bench.drive[0].volts(time_s) == pytest.approx([0, 2, -2, 0, 0])
