import numpy as np
import pytest
from benches import FAMILIES, capture, error_v, sine_bench, take

from toneburst.drivers.instrument import InstrumentError
from toneburst.drivers.scopes import tektronix_families
from toneburst.drivers.scopes.tektronix import TektronixScope
from toneburst.drivers.simulated.ports import TcpPort
from toneburst.drivers.simulated.tektronix import SimulatedTektronix
from toneburst.drivers.simulated.vxi11 import Vxi11Port
from toneburst.models.errors import BadInput

HALF_A_STEP_V = 0.012  # of 8 bits at 0.5 V a division


@pytest.fixture
def connect(opened):
    def build(simulated="dpo5000", quirks=(), port=TcpPort, **settings):
        simulator = SimulatedTektronix(sine_bench(scope_family=simulated, quirks=quirks))
        address = opened(port(simulator)).address
        settings = TektronixScope.Settings(driver="tektronix", address=address, **settings)
        return opened(TektronixScope(settings)), simulator

    return build


def assert_gets_the_sine(scope, wanted):
    take(scope, wanted)
    for scope_input in (1, 2):
        got = scope.fetch(scope_input)
        assert got.time.covers(wanted.time)
        assert error_v(got, scope_input) <= HALF_A_STEP_V
        assert got.averaged >= wanted.frames or len(got.volts) == wanted.frames


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("port", [TcpPort, Vxi11Port])
@pytest.mark.parametrize("sample_bytes", [1, 2])
def test_fetches_the_asked_window_in_volts(connect, family, port, sample_bytes):
    scope, _ = connect(family, port=port, sample_bytes=sample_bytes)
    for t0_s, frames in [(0, 3), (-20e-6, 1), (110e-6, 3), (-200e-6, 2), (0, 3)]:
        wanted = capture(t0_s, frames)
        take(scope, wanted)
        got = scope.fetch(2)
        assert got.time.covers(wanted.time)
        assert len(got.volts) == frames
        # One byte cuts a 12-bit sample short, and does not round it.
        assert error_v(got, 2) <= HALF_A_STEP_V * (3 - sample_bytes)


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("quirk", [None, *sorted({*SimulatedTektronix.quirks} - {"no_aux_input"})])
def test_no_guess_about_the_scope_changes_the_volts(connect, family, quirk):
    for averaging in (None, "scope"):
        scope, _ = connect(family, [quirk] if quirk else [], averaging=averaging)
        assert_gets_the_sine(scope, capture(frames=11))


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize(
    "change",
    ["CH1:INV ON", "CH1:COUP AC", "TRIG:B:STATE ON", "TRIG:A:EDGE:COUP HFR", "ACQ:MOD PEAK"],
)
def test_a_change_at_the_panel_fails_one_capture_and_is_undone(connect, family, change):
    scope, simulator = connect(family)
    take(scope, capture())
    simulator.receive(bytearray(f"{change}\n".encode()))
    with pytest.raises(InstrumentError, match="nobody is at its panel"):
        take(scope, capture())
    assert_gets_the_sine(scope, capture())


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("quirks", [[], ["rounds_down", "lengths_in_steps", "no_20_ms_per_s"]])
def test_any_rate_and_length_is_met_or_bettered(connect, family, quirks):
    scope, _ = connect(family, quirks, averaging="single")
    rng = np.random.default_rng(1)
    for _ in range(10):
        rate_hz, samples = 10 ** rng.uniform(6, 8.5), round(10 ** rng.uniform(1.3, 4))
        t0_s = rng.uniform(-1.5, 2) * samples / rate_hz
        wanted = capture(t0_s, 1, rate_hz=rate_hz, samples=samples)
        take(scope, wanted)
        got = scope.fetch(1)
        assert got.time.covers(wanted.time)
        assert error_v(got, 1) < 0.03  # the first point's time is printed to six digits


@pytest.mark.parametrize(
    ("model", "family"),
    [
        *[(it, "dpo5000") for it in ("DPO5054B", "MSO5054B", "DPO7254C", "MSO71254C")],
        *[(it, "mso456") for it in ("MSO54", "MSO58LP", "MSO64B", "MSO44", "LPD64")],
        *[(it, "mdo3000") for it in ("MDO3024", "DPO4104B", "MDO4104B-6", "MSO4034")],
        *[(it, None) for it in ("MSO24", "TDS2024C", "AFG3052C", "DPO2024")],
    ],
)
def test_the_family_follows_from_the_identity(model, family):
    found = tektronix_families.family_of(f"TEKTRONIX,{model},C010001,CF:91.1CT FV:1")
    assert found is tektronix_families.FAMILIES.get(family)


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("quirks", [[], ["rails_at_five_divisions"]])
def test_clipped_samples_lie_on_the_rails(connect, family, quirks):
    scope, _ = connect(family, quirks)
    take(scope, capture(range_v=1.5))
    fits, clipped = scope.fetch(1), scope.fetch(2)
    assert fits.volts.max() < fits.rails_v[1] <= clipped.volts.max()
    assert clipped.volts.min() <= clipped.rails_v[0]


@pytest.mark.parametrize("trigger", [{"source": "CH4"}, {"level_v": 7}])
def test_a_wrong_trigger_times_out_and_leaves_nothing_to_fetch(connect, trigger):
    scope, _ = connect()
    take(scope, capture())
    with pytest.raises(InstrumentError, match="no trigger"):
        take(scope, capture(**trigger), timeout_s=0.02)
    with pytest.raises(InstrumentError):
        scope.fetch(1)


def test_what_a_scope_cannot_do_is_refused(connect):
    with pytest.raises(BadInput, match=r"TRIG:A:EDGE:SOU is CH1, not AUX.*Illegal"):
        connect("mso456", ["no_aux_input"])[0].configure(capture())
    with pytest.raises(BadInput, match="has no FastFrame"):
        connect("mdo3000", averaging="fastframe")
    with pytest.raises(BadInput, match="cannot record"):
        connect()[0].configure(capture(rate_hz=1e11))
    with pytest.raises(BadInput, match=r"refused.*Undefined header"):
        connect("mdo3000", family="dpo5000")[0].configure(capture())


@pytest.mark.parametrize("family", FAMILIES)
def test_one_trigger_straight_after_arming_is_caught(connect, family):
    scope, simulator = connect(family)
    bench = simulator.bench
    bench.period_s = None
    bench.faults.add("slow_to_arm")
    scope.configure(capture(frames=1))
    scope.arm()
    assert simulator.digitiser.accepts_trigger_from_s() <= bench.clock.now_s()
    simulator.digitiser.trigger(bench.shot_at(bench.clock.now_s()))
    scope.wait(5)
    assert error_v(scope.fetch(1), 1) <= HALF_A_STEP_V


def test_a_path_costs_four_round_trips(connect, monkeypatch):
    scope, simulator = connect()
    take(scope, capture())
    scope.fetch(1)
    messages, answer = [], simulator.answer
    monkeypatch.setattr(simulator, "answer", lambda it: messages.append(it) or answer(it))
    take(scope, capture())
    scope.fetch(1)
    assert len(messages) == 4


def test_the_simulator_follows_the_scpi_grammar():
    simulator = SimulatedTektronix(sine_bench())

    def ask(text):
        return simulator.receive(bytearray(text + b"\n"))

    assert ask(b"verbose on;:trigger:a:mode normal;:TRIG:A:MOD?") == b":TRIGGER:A:MODE NORMAL\n"
    assert ask(b"VERB OFF;:TRIG:A:TYP?;*CLS;MOD?") == b":TRIG:A:TYP EDGE;:TRIG:A:MOD NORM\n"
    assert ask(b"HEAD 0;:TRIGG:A:MOD?") == b""
    assert ask(b"*ESR?;ALLEV?").startswith(b'32;113,"Undefined header')
