import socket

import pytest

from helpers import small_plate, station_of
from toneburst.daemon import kinds
from toneburst.daemon.acquisition.measuring import Measurer
from toneburst.daemon.acquisition.rig import Rig
from toneburst.drivers.instrument import InstrumentError


@pytest.fixture
def set_up(opened, bench_for):
    def build(**changes):
        station = station_of(small_plate(**changes))
        simulated = bench_for(station)
        rig = opened(Rig(simulated.instruments))
        steps = kinds.plan_for(station).next_steps(0, ())
        return simulated, rig, Measurer(rig, station.acquisition), steps

    return build


def true_position_mm(simulated, stage):
    return simulated.bench.carriers[stage].position_mm(simulated.bench.clock.now_s())


def test_stages_go_to_the_specimen_point_with_the_shutter_closed(set_up):
    simulated, _, measurer, steps = set_up(instruments__stages__laser__direction=[-1, 1])
    for step in steps[:8]:
        (waveform,) = measurer.measure(step)
        assert waveform.quality.fault is None
        assert waveform.quality.shots_used >= step.shots
        assert true_position_mm(simulated, "laser") == pytest.approx(
            waveform.target.tx_mm, abs=1e-3
        )
        assert true_position_mm(simulated, "probe") == pytest.approx(
            waveform.target.rx_mm, abs=1e-3
        )
        assert not simulated.devices["source"].enabled
    assert simulated.bench.moves_with_beam_on == 0


def test_an_open_shutter_is_closed_before_a_move(set_up):
    simulated, rig, _, steps = set_up()
    rig.source.fire(1)
    rig.motion.move(steps[0].positions_mm)
    assert simulated.bench.moves_with_beam_on == 0


def test_shots_cut_by_the_shutter_are_rejected(set_up):
    _, _, measurer, steps = set_up(instruments__source__laser_rate_hz=100)
    assert measurer.measure(steps[0])[0].quality.shots_rejected.keys() == {"shutter_opening"}


@pytest.mark.parametrize("point_mm", [(251, 0), (0, -251), (0, 151)])
def test_a_move_past_either_limit_is_refused_and_nothing_moves(set_up, point_mm):
    simulated, rig, _, _ = set_up(instruments__stages__probe__travel_mm=[[-99, 999], [-99, 400]])
    before_mm = true_position_mm(simulated, "laser")
    with pytest.raises(ValueError, match="outside its travel"):
        rig.motion.move({"laser": (0, 0), "probe": point_mm})
    assert true_position_mm(simulated, "laser") == before_mm


@pytest.mark.parametrize(
    ("fault", "complaint"),
    [("sync_unplugged", "no trigger"), ("stage_stall", "FS"), ("interlock_tripped", "interlock")],
)
def test_a_fault_leaves_the_shutter_closed(set_up, fault, complaint):
    simulated, _, measurer, steps = set_up(
        simulation__faults=[fault],
        instruments__scope__timeout_s=1,
        acquisition__shots=1,
    )
    with pytest.raises(InstrumentError, match=complaint):
        measurer.measure(steps[0])
    assert not simulated.devices["source"].enabled


@pytest.mark.parametrize("range_v", [0.01, 40])
def test_the_range_is_found_from_far_off(set_up, range_v):
    _, _, measurer, steps = set_up(acquisition__range_v=range_v)
    (waveform,) = measurer.measure(steps[0])
    assert waveform.quality.fault is None
    assert waveform.volts[:800].std() < 0.008  # no coarse steps on top of the noise
    assert abs(waveform.volts).max() > 0.3


def test_a_clipped_record_is_never_good(set_up):
    _, _, measurer, steps = set_up(acquisition__range_v=0.1, acquisition__auto_range=False)
    assert measurer.measure(steps[0])[0].quality.fault == "clipped"


def test_stored_times_count_from_the_launch(set_up):
    trigger = {"source": "CH4", "level_v": 2.5, "delay_s": 180e-6}
    _, _, measurer, steps = set_up(acquisition__trigger=trigger)
    (waveform,) = measurer.measure(steps[0])
    a0_s = waveform.time.times_s()[abs(waveform.volts).argmax()]
    assert a0_s == pytest.approx(0.32 / 3152, abs=2e-6)


def test_two_rigs_cannot_share_instruments(set_up):
    simulated, *_ = set_up()
    with pytest.raises(InstrumentError, match="in use by another toneburst"):
        Rig(simulated.instruments)


def test_every_missing_instrument_is_named_at_once(bench_for, tmp_path):
    simulated = bench_for(station_of(small_plate()))
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        missing = {
            "scope": {"address": f"TCPIP::127.0.0.1::{deaf.getsockname()[1]}::SOCKET"},
            "probe": {"address": str(tmp_path / "ttyUSB9")},
        }
        with pytest.raises(InstrumentError, match=r"(?s)^scope: .*\nprobe: "):
            Rig(simulated.instruments.changed(missing))
