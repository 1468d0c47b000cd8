"""What is done during a move must leave the shots, and the safety rules, as they were."""

import time
from types import SimpleNamespace

import pytest
from rigs import plate_on, true_position_mm

from toneburst.daemon import kinds
from toneburst.daemon.acquisition.measuring import Measurer
from toneburst.daemon.acquisition.recovery import ScanMeasurer
from toneburst.daemon.acquisition.rig import Rig
from toneburst.daemon.acquisition.supervisor import Unsupervised
from toneburst.daemon.pipeline.messages import RigSetup


@pytest.fixture
def set_up(opened, bench_for):
    def build(**changes):
        station = plate_on(positions=15, simulation__plate__damages=[], **changes)
        simulated = bench_for(station)
        for gantry in simulated.bench.carriers.values():
            for motor in gantry.motors:
                motor.target_mm = 0.0  # so that homing takes no time
        rig = opened(Rig(simulated.instruments))
        setup = RigSetup(instruments=simulated.instruments, acquisition=station.acquisition)
        scan = ScanMeasurer(rig, setup, Unsupervised())
        measurer = Measurer(rig, station.acquisition)
        steps, bench = kinds.plan_for(station).next_steps(0, ()), simulated.bench
        digitiser, taken = bench.listener, []
        trigger = digitiser.trigger
        digitiser.trigger = lambda shot: (taken.append(shot), trigger(shot))
        return SimpleNamespace(**locals())

    return build


def assert_last_record_is_of(it, step):
    shots = it.digitiser.held.shots
    assert all(shot.strength > 0 for shot in shots[1:])
    for shot in shots:
        for name, place_mm in shot.scene.positions_mm:
            assert place_mm == pytest.approx(step.positions_mm[name], abs=1e-3)
    assert it.bench.moves_with_beam_on == it.bench.carriers["probe"].drags == 0


@pytest.mark.parametrize("family", ["dpo5000", "mdo3000"])
def test_in_real_time_no_spare_shot_is_taken_and_none_on_the_move(set_up, family):
    it = set_up(
        simulation__realtime=True,
        simulation__scope_family=family,
        acquisition__shots=3,
        instruments__stages__laser__origin_mm=[150, 170],
        instruments__stages__probe__origin_mm=[150, -150],
    )
    for step, reply in zip(it.steps, it.scan.measure(dict(enumerate(it.steps[:3]))), strict=False):
        quality = reply.waveforms[0].quality
        assert quality.fault is None
        assert quality.shots_used + sum(quality.shots_rejected.values()) == 3
        assert_last_record_is_of(it, step)
        assert not it.simulated.devices["source"].enabled
    assert reply.step == 2


def test_a_scope_that_is_ready_before_the_shutter_opens_is_armed_again(set_up):
    it = set_up(
        simulation__realtime=True,
        acquisition__shots=3,
        instruments__stages__laser__origin_mm=[150, 170],
        instruments__stages__probe__origin_mm=[150, -150],
    )
    it.measurer.measure(it.steps[0])
    start_arming = it.rig.scope.start_arming

    def start_and_be_held_up():
        start_arming()
        while not it.digitiser.triggers:
            time.sleep(0.01)
            with it.bench.lock:
                it.bench.catch_up()

    it.rig.scope.start_arming = start_and_be_held_up
    it.taken.clear()
    (waveform,) = it.measurer.measure(it.steps[1])
    assert it.taken[0].strength == 0
    assert waveform.quality.fault is None
    assert it.digitiser.held.shots[0].strength > 0
    assert_last_record_is_of(it, it.steps[1])


def test_the_laser_leaves_early_and_comes_back_for_a_retake(set_up):
    it = set_up()
    replies = it.scan.measure(dict(enumerate(it.steps[:4])))
    next(replies), next(replies)
    laser = it.bench.carriers["laser"]
    assert laser.position_mm(1e9) == pytest.approx(it.steps[2].positions_mm["laser"], abs=1e-3)

    volley, coupling = it.bench.volley, it.bench.coupling
    it.bench.coupling = lambda time_s: 20 * coupling(time_s)
    (waveform,) = next(replies).waveforms
    assert it.bench.volley > volley + 1
    assert waveform.quality.fault is None
    assert_last_record_is_of(it, it.steps[2])


def test_a_probe_stays_down_until_its_shots_are_found_good(set_up):
    it = set_up()
    replies = it.scan.measure(dict(enumerate(it.steps[13:16])))
    next(replies), next(replies)
    assert it.bench.carriers["probe"].touching(1e9)
    assert true_position_mm(it.simulated, "probe") == pytest.approx((-140, 160), abs=1e-3)


def test_a_cancelled_scan_leaves_no_stage_moving(set_up):
    it = set_up()
    replies = it.scan.measure(dict(enumerate(it.steps[:4])))
    next(replies), next(replies)
    assert it.bench.carriers["laser"].moving(it.bench.clock.now_s())
    replies.close()
    assert not it.bench.carriers["laser"].moving(it.bench.clock.now_s())


@pytest.mark.parametrize(("noise_v", "fewest", "most"), [(0.015, 3, 5), (0.12, 8, 63), (2, 64, 65)])
def test_averaging_stops_at_the_target_or_else_at_the_limit(set_up, noise_v, fewest, most):
    it = set_up(
        acquisition__shots=64, acquisition__enough_signal_to_noise=30, simulation__noise_v=noise_v
    )
    qualities = [it.measurer.measure(step)[0].quality for step in it.steps[:6]]
    assert qualities[0].shots_used >= 64
    assert all(fewest <= each.shots_used <= most for each in qualities[1:])
    assert all(each.signal_to_noise >= 30 or each.shots_used >= 64 for each in qualities)


def test_a_path_that_falls_short_of_the_target_is_taken_again(set_up):
    it = set_up(acquisition__shots=32, acquisition__enough_signal_to_noise=40)
    assert [it.measurer.measure(step) for step in it.steps[:2]][-1][0].quality.shots_used <= 5
    it.bench.coupling = lambda _: 0.08
    quality = it.measurer.measure(it.steps[2])[0].quality
    assert quality.shots_used > 5
    assert quality.signal_to_noise >= 40 or quality.shots_used >= 32
