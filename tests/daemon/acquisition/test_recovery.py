"""Whatever goes wrong, a waveform is right or is marked as failed, and the shutter is closed."""

import math
from types import SimpleNamespace

import numpy as np
import pytest
from rigs import STAGES, plate_on

from helpers import connected_to
from toneburst.daemon import kinds
from toneburst.daemon.acquisition.supervisor import Unsupervised
from toneburst.daemon.acquisition.worker import AcquisitionWorker
from toneburst.daemon.pipeline.messages import Connect, Measure, RigSetup, Unreachable
from toneburst.drivers.instrument import wait_until
from toneburst.drivers.interlock import Interlocked
from toneburst.models.errors import BadInput

A0_M_PER_S = 3152


class Operator(Unsupervised):
    def __init__(self, simulated):
        self._simulated, self.questions = simulated, []

    def ask(self, question, timeout_s):
        assert not self._simulated.devices["source"].enabled
        self.questions.append(question)


@pytest.fixture
def scanning(bench_for, opened):
    def build(*arguments, **changes):
        changes = {"acquisition__shots": 3, "simulation__plate__damages": []} | changes
        station = plate_on(*arguments, **changes)
        simulated = bench_for(station)
        operator = Operator(simulated)
        worker = opened(AcquisitionWorker(operator))
        parts = dict(connected_to(simulated, station))
        setup = RigSetup(**{key: parts[key] for key in RigSetup.model_fields}).model_dump_json()
        steps = kinds.plan_for(station).next_steps(0, ())
        stored = []

        def measure(count=6, **job):
            for reply in worker.work(
                Measure(setup=setup, steps=dict(enumerate(steps[:count])), **job)
            ):
                stored.extend(reply.waveforms)
                assert not simulated.devices["source"].enabled
            assert simulated.bench.moves_with_beam_on == 0
            assert getattr(simulated.bench.carriers["probe"], "drags", 0) == 0
            return stored

        def check():
            places = {it.targets[0].path: it for it in steps}
            return list(worker.work(Connect(setup=setup, steps=places)))

        faults = simulated.bench.faults
        return SimpleNamespace(**locals())

    return build


def is_right(waveform):
    """A0 arrives when it should over the path's own length, at full strength."""
    length_mm = math.dist(waveform.target.tx_mm, waveform.target.rx_mm)
    window = waveform.time.between(*waveform.target.window_s)
    volts = abs(waveform.volts[window])
    arrival_s = waveform.time.times_s()[window][volts.argmax()]
    on_time = abs(arrival_s - length_mm / 1000 / A0_M_PER_S) < 2.5e-6
    return waveform.quality.fault is None and on_time and volts.max() > 0.2


@pytest.mark.parametrize("instrument", ["source", "scope", "laser", "probe"])
@pytest.mark.parametrize("fault", ["link_dropped", "late_reply_after_reconnect"])
def test_a_path_is_measured_again_after_a_link_fails(scanning, instrument, fault):
    once = {"name": fault, "instrument": instrument, "after": 10**6}
    place = f"stages__{instrument}" if instrument in ("laser", "probe") else instrument
    scan = scanning(
        simulation__faults=[once], probe={"timeout_s": 1}, **{f"instruments__{place}__timeout_s": 1}
    )
    scan.check()
    scan.faults.add(fault, instrument=instrument, after=12, times=1)
    assert list(map(is_right, scan.measure(4))) == [True] * 4
    assert scan.faults.struck[fault] == 1


@pytest.mark.parametrize("driver", STAGES)
def test_a_scan_survives_a_storm_of_faults(scanning, driver):
    never = {"name": "link_dropped", "after": 10**6}
    scan = scanning(driver, simulation__faults=[never], instruments__recovery__attempts=12)
    scan.check()
    for instrument in ("source", "laser", "probe"):
        scan.faults.add("link_dropped", instrument=instrument, rate=0.02, times=2)
    for fault, rate in (("stage_stall", 0.1), ("poor_coupling", 0.3), ("stage_displaced", 0.02)):
        scan.faults.add(fault, rate=rate, times=2 - (fault == "poor_coupling"))
    scan.faults.add("stage_power_cut", after=40, times=1)
    assert list(map(is_right, scan.measure(12))) == [True] * 12
    assert sum(scan.faults.struck.values()) >= 5


@pytest.mark.parametrize("after", range(14))
def test_the_shutter_is_closed_wherever_its_link_drops(scanning, after):
    scan = scanning(simulation__faults=[{"name": "link_dropped", "after": 10**6}])
    scan.check()
    scan.faults.add("link_dropped", instrument="source", after=after, times=1)
    assert is_right(scan.measure(1)[0])
    assert scan.faults.struck["link_dropped"] == 1


def test_a_stage_displaced_during_the_shots_spoils_them(scanning):
    scan = scanning("esp300")
    scan.measure(1).clear()
    scope = scan.simulated.devices["scope"]
    motor, answer = scan.simulated.bench.carriers["probe"].motors[1], scope.answer

    def push_once(message):
        scope.answer = answer
        motor.target_mm += 30
        return answer(message)

    scope.answer = push_once
    assert is_right(scan.measure(1)[0])


def test_a_path_that_keeps_failing_is_marked_and_the_scan_goes_on(scanning):
    scan = scanning()
    scan.faults.add("stage_stall", instrument="laser", after=2, times=6)
    first, failed, *rest = scan.measure(6)
    assert "stalled" in failed.quality.fault
    assert failed.time == scan.steps[1].time
    assert np.array_equal(failed.volts, np.zeros(failed.time.samples))
    # The other path from that spot is not tried again.
    assert [is_right(it) for it in (first, *rest)] == [True, True, True, False, True]


def test_a_dead_stage_ends_the_job_and_leaves_its_paths_planned(scanning):
    scan = scanning(simulation__faults=[{"name": "stage_stall", "instrument": "laser", "after": 4}])
    with pytest.raises(Unreachable, match="3 paths in a row"):
        scan.measure(18)
    assert list(map(is_right, scan.stored)) == [True, True]


def test_an_unplugged_instrument_ends_the_job(scanning):
    never = {"name": "link_dropped", "after": 10**6}
    scan = scanning(simulation__faults=[never], instruments__recovery__reconnect_s=0.1)
    scan.check()
    scan.faults.add("link_dropped", instrument="probe")
    with pytest.raises(Unreachable, match=r"^probe: "):
        scan.measure()
    assert scan.stored == []


def test_a_tripped_interlock_is_not_retried(scanning):
    scan = scanning(simulation__faults=["interlock_tripped"])
    with pytest.raises(Interlocked):
        scan.measure()
    assert scan.simulated.bench.carriers["probe"].seatings == 1


def test_nothing_moves_once_the_shutter_sticks_open(scanning):
    scan = scanning(
        simulation__faults=["shutter_stuck_open"],
        instruments__source__timeout_s=0.3,
        instruments__recovery__reconnect_s=0,
    )
    with pytest.raises(Unreachable, match="THE SOURCE MAY STILL BE ON"):
        scan.measure()
    assert scan.simulated.bench.moves_with_beam_on == 0


def test_a_shutter_left_open_is_closed_at_the_start(scanning):
    scan = scanning(simulation__faults=["shutter_left_open"])
    assert scan.simulated.devices["source"].enabled
    scan.check()
    assert not scan.simulated.devices["source"].enabled


@pytest.mark.parametrize("after", [0, 1, 2])
def test_a_poorly_coupled_probe_is_seated_again(scanning, after):
    scan = scanning(simulation__faults=[{"name": "poor_coupling", "after": after, "times": 1}])
    assert all(map(is_right, scan.measure(6)))
    assert scan.faults.struck["poor_coupling"] == 1
    assert scan.simulated.bench.carriers["probe"].seatings == 3 + (after > 0)


def test_the_operator_is_asked_once_for_each_position(scanning):
    scan = scanning("manual")
    assert all(map(is_right, scan.measure(9)))
    assert scan.operator.questions == [
        f"Place the probe at x = {x_mm} mm, y = 160 mm" for x_mm in (-140, 0, 140)
    ]


def test_the_operator_is_asked_again_for_poor_coupling_but_not_for_a_lost_link(scanning):
    faults = [{"name": "poor_coupling", "after": 1, "times": 1}]
    scan = scanning("manual", simulation__faults=faults, instruments__scope__timeout_s=1)
    scan.check()
    scan.faults.add("link_dropped", instrument="scope", after=12, times=1)
    assert all(map(is_right, scan.measure(6)))
    assert [it.split()[0] for it in scan.operator.questions] == ["Place", "Place", "The"]
    assert scan.faults.struck["link_dropped"] == 1


def test_a_plan_over_the_shot_limit_is_refused(scanning):
    scanning(safety__max_shots_per_spot=12).check()
    with pytest.raises(BadInput, match=r"12 shots .* over safety.max_shots_per_spot, 11"):
        scanning(safety__max_shots_per_spot=11).check()


def test_ranging_and_earlier_jobs_count_against_the_shot_limit(scanning):
    scan = scanning(
        safety__max_shots_per_spot=8,
        acquisition__range_v=0.001,
        instruments__source__laser_rate_hz=0.2,
    )
    waveforms = scan.measure(2, shots_fired={"(0.0, -160.0) mm": 6})
    assert [
        "has had 8 shots" in waveforms[0].quality.fault,
        "has had 6" in waveforms[1].quality.fault,
    ] == [True] * 2


def test_the_shutter_closes_at_the_shot_limit_while_the_scope_still_waits(scanning):
    scan = scanning(safety__max_shots_per_spot=4)
    scope, shutter = scan.simulated.devices["scope"], scan.simulated.devices["source"]
    receive, closed_meanwhile = scope.receive, []

    def stall_while_open(pending):
        if shutter.enabled:
            wait_until(lambda: not shutter.enabled, 60, "the shutter stayed open")
            closed_meanwhile.append(True)
        return receive(pending)

    scope.receive = stall_while_open
    assert "max_shots_per_spot" in scan.measure(1)[0].quality.fault
    assert closed_meanwhile
