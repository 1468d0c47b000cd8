"""The specimen is a formula, so each waveform that passes as good is held against the truth."""

import numpy as np
import pytest
from benches import FAMILIES

from helpers import small_plate, station_of
from toneburst.daemon import kinds
from toneburst.daemon.acquisition.measuring import Measurer
from toneburst.daemon.acquisition.rig import Rig
from toneburst.daemon.records import Step, Target
from toneburst.daemon.station.schema import Instruments
from toneburst.drivers.instrument import InstrumentError
from toneburst.drivers.simulated.device import LINK_FAULTS
from toneburst.drivers.simulated.tektronix import SimulatedTektronix
from toneburst.models.errors import BadInput
from toneburst.models.physics.tonebursts import Burst, toneburst
from toneburst.models.signal.filters import band_filter
from toneburst.models.signal.timebase import TimeBase

TIME = TimeBase(sample_rate_hz=2e6, samples=1000, t0_s=-10e-6)
BAND_HZ, WINDOW_S = (80e3, 120e3), (80e-6, 480e-6)
BURST = Burst(frequency_hz=100e3, cycles=5, amplitude_v=1)
LEVELS_V = {1: 0.8, 2: 0.5, 3: 0.004, 4: 3.0}


class Echoes:
    """Each relay has its own level and delay, so another path's record cannot pass for its own."""

    temperature_c = 31.5

    def trace(self, scene, scope_input, time):
        return echo(scene.route[0], scope_input, time)


def echo(relay, scope_input, time):
    late_s = 100e-6 + 33e-6 * relay + 7e-6 * scope_input
    return LEVELS_V[relay] / scope_input * toneburst(time.times_s() - late_s, 100e3, 5)


def step(relay, inputs=(1,), shots=8, window_s=WINDOW_S):
    shared = {"path": f"P{relay}", "window_s": window_s, "band_hz": BAND_HZ}
    targets = [Target(channel=f"CH{it}", scope_input=it, **shared) for it in inputs]
    return Step(targets=targets, time=TIME, shots=shots, route=(relay,), drive=(BURST,))


def assert_right(waveform, relay):
    assert waveform.quality.fault is None
    assert waveform.time == TIME
    truth = echo(relay, waveform.target.scope_input, TIME)
    error = band_filter(waveform.volts - truth, TIME.sample_rate_hz, BAND_HZ)
    assert np.abs(error[TIME.between(*WINDOW_S)]).max() < 0.01 * np.abs(truth).max()


@pytest.fixture
def set_up(opened, bench_for, monkeypatch):
    monkeypatch.setattr(kinds, "specimen_for", lambda station: Echoes())

    def build(scope=(), acquisition=(), thermometer=(), **simulation):
        quiet = {"noise_v": 2e-5, "energy_spread": 0.002}
        station = station_of(small_plate(simulation=quiet | simulation))
        instruments = Instruments(
            scope={"driver": "tektronix", "address": "a", **dict(scope)},
            source={"driver": "afg", "address": "b"},
            switch={"driver": "scpi", "address": "c"},
            thermometer={"driver": "scpi", "address": "d", **dict(thermometer)},
        )
        simulated = bench_for(station.model_copy(update={"instruments": instruments}))
        rig = opened(Rig(simulated.instruments))
        return simulated, Measurer(rig, station.acquisition.model_copy(update=dict(acquisition)))

    return build


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("averaging", [None, "scope"])
@pytest.mark.parametrize("quirks", [[], ["frames_differ_in_phase", "rounds_down", "few_frames"]])
def test_echoes_come_out_right_under_a_burst_60_db_above_them(set_up, family, averaging, quirks):
    _, measurer = set_up({"averaging": averaging}, scope_family=family, quirks=quirks)
    for relay in LEVELS_V:
        for waveform in measurer.measure(step(relay, inputs=(1, 2))):
            assert_right(waveform, relay)
            assert waveform.quality.shots_used >= 7


def test_the_burst_is_there_and_would_take_the_range(set_up):
    _, measurer = set_up()
    (whole,) = measurer.measure(step(3, window_s=(0, 480e-6)))
    assert np.abs(whole.volts).max() == pytest.approx(1000 * LEVELS_V[3], rel=0.05)
    assert_right(measurer.measure(step(3, window_s=None))[0], 3)


def test_each_path_remembers_its_range(set_up):
    simulated, measurer = set_up()
    for relay in LEVELS_V:
        measurer.measure(step(relay))
    before = simulated.bench.volley
    for relay in LEVELS_V:
        assert_right(measurer.measure(step(relay))[0], relay)
    assert simulated.bench.volley - before == len(LEVELS_V)


@pytest.mark.parametrize("averaging", ["fastframe", "single", "scope"])
def test_clipping_does_not_hide_in_an_average(set_up, averaging):
    # Noise takes some shots to the rails, and keeps their mean off them.
    fixed = {"auto_range": False, "range_v": 0.85}
    _, measurer = set_up({"averaging": averaging}, fixed, noise_v=0.1)
    (waveform,) = measurer.measure(step(1, shots=32))
    assert np.abs(waveform.volts).max() < 0.84
    assert waveform.quality.fault == "clipped"


def test_an_echo_past_the_scopes_largest_range_is_clipped_and_not_tried_for_ever(
    set_up, monkeypatch
):
    monkeypatch.setitem(LEVELS_V, 4, 9.0)
    simulated, measurer = set_up(quirks=["few_vertical_scales"])
    assert measurer.measure(step(4))[0].quality.fault == "clipped"
    assert simulated.bench.volley <= 3


def test_missing_shots_do_not_hide_in_a_scopes_average(set_up):
    simulated, measurer = set_up({"averaging": "scope"}, {"retakes": 0})
    measurer.measure(step(1))
    simulated.bench.faults.add("beam_blocked", after=2, times=6)
    assert measurer.measure(step(1, shots=16))[0].quality.fault == "too many shots rejected"


@pytest.mark.parametrize("level_v", [0.03, 0.5])
def test_noise_alone_does_not_spoil_a_scopes_average(set_up, monkeypatch, level_v):
    monkeypatch.setitem(LEVELS_V, 1, level_v)
    _, measurer = set_up({"averaging": "scope"}, {"retakes": 0}, noise_v=0.02, energy_spread=0.03)
    assert {measurer.measure(step(1, shots=16))[0].quality.fault for _ in range(20)} == {None}


def test_shots_lost_to_the_generators_relay_are_left_out(set_up):
    _, measurer = set_up(quirks=["slow_output_relay"])
    (waveform,) = measurer.measure(step(1))
    assert_right(waveform, 1)
    assert "silent" in waveform.quality.shots_rejected


HARMLESS = {"block_per_frame", "preamble_reordered", "slow_to_arm", "zero_shifted"}


@pytest.mark.parametrize(
    ("family", "fault"),
    [
        *[(family, fault) for family in FAMILIES for fault in SimulatedTektronix.faults],
        *[("mso456", fault) for fault in LINK_FAULTS],
        *[("dpo5000", fault) for fault in ("relay_stuck_open", "relay_stuck_closed")],
    ],
)
def test_a_fault_gives_the_right_waveform_or_none_and_then_passes(set_up, family, fault):
    link_fault = fault in LINK_FAULTS
    simulated, measurer = set_up({"timeout_s": 0.5 if link_fault else 5}, scope_family=family)
    faults = simulated.bench.faults
    measurer.measure(step(1))
    # The fourth reply of a path is its curve.
    when = {"instrument": "scope", "after": 3} if link_fault else {}
    faults.add(fault, times=None if fault in HARMLESS else 1, **when)
    failures = 0
    for relay in (2, 1, 2, 1):
        try:
            assert_right(measurer.measure(step(relay))[0], relay)
        except InstrumentError:
            failures += 1
    single_frames = family == "mdo3000" and fault == "first_frame_only"
    assert faults.struck[fault] or fault == "preamble_reordered"  # the driver never asks for it
    assert failures == (0 if fault in HARMLESS or single_frames else 1)


def test_random_faults_repeat_with_the_seed(set_up):
    def failed_steps(seed):
        _, measurer = set_up(seed=seed, faults=[{"name": "stale_preamble", "rate": 0.2}])
        failed = []
        for number in range(20):
            try:
                assert_right(measurer.measure(step(1))[0], 1)
            except InstrumentError:
                failed.append(number)
        return failed

    assert failed_steps(1) == failed_steps(1) != failed_steps(2)


@pytest.mark.parametrize(
    "wrong",
    [
        {"faults": ["gremlin"]},
        {"quirks": ["gremlin"]},
        {"faults": [{"name": "frozen", "instrument": "gremlin"}]},
    ],
)
def test_an_unknown_name_is_refused(set_up, wrong):
    with pytest.raises(BadInput, match=r"simulation\.\w+: this station has no 'gremlin'; choose"):
        set_up(**wrong)


@pytest.mark.parametrize("unit", "CFK")
def test_a_waveform_carries_the_temperature_unless_the_sensor_is_open(set_up, unit):
    simulated, measurer = set_up(thermometer={"unit": unit})
    assert measurer.measure(step(1))[0].temperature_c == pytest.approx(31.5, abs=0.1)
    simulated.bench.faults.add("sensor_open")
    assert measurer.measure(step(1))[0].temperature_c is None


def test_a_route_that_stands_is_not_switched_again(set_up):
    simulated, measurer = set_up()
    for relay in (1, 1, 1, 2):
        measurer.measure(step(relay))
    assert simulated.devices["switch"].operations == 2
