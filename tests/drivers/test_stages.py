"""Every controller, behind the one Positioner, against its simulator."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rigs import STAGES, plate_on, true_position_mm

from toneburst.drivers.instrument import InstrumentError
from toneburst.drivers.interlock import Interlocked
from toneburst.drivers.registry import connect, driver_names
from toneburst.drivers.stages.positioner import Positioner
from toneburst.drivers.stages.role import PositionLost, StageSettings
from toneburst.models.errors import BadInput

each_controller = pytest.mark.parametrize("driver", STAGES)


class Probe:
    def __init__(self, simulated, opened):
        self.simulated, self._opened = simulated, opened
        self.faults, self.gantry = simulated.bench.faults, simulated.bench.carriers["probe"]
        self.positioner = None
        self.reopen()

    def reopen(self):
        if self.positioner:
            self.positioner.stage.close()
        settings = self.simulated.instruments.stages["probe"]
        self.positioner = Positioner("probe", self._opened(connect("stage", settings)), settings)

    def lose_patience(self):
        """For a move that never ends. The link keeps its own timeout."""
        self.positioner.settings = self.positioner.settings.model_copy(update={"timeout_s": 0.01})

    def place(self, specimen_mm):
        self.positioner.start_move(specimen_mm)
        self.positioner.finish_move()
        self.positioner.lower()
        assert true_position_mm(self.simulated, "probe") == pytest.approx(specimen_mm, abs=2e-3)
        assert self.gantry.touching(self.simulated.bench.clock.now_s())
        assert self.gantry.drags == 0


@pytest.fixture
def probe_on(bench_for, opened):
    return lambda *arguments, **changes: Probe(bench_for(plate_on(*arguments, **changes)), opened)


def test_every_built_in_stage_is_covered():
    assert set(driver_names("stage")) >= {*STAGES, "manual"}


@each_controller
def test_connecting_identifies_and_moves_nothing(probe_on, driver):
    probe = probe_on(driver)
    assert "SIMULATED" in probe.positioner.stage.identity
    assert all(motor.arrival_s < 0 for motor in probe.gantry.motors)
    with pytest.raises(PositionLost):
        probe.positioner.stage.position_mm()


@each_controller
@pytest.mark.parametrize(
    "mounting", [{}, {"direction": [-1, 1]}, {"swap_axes": True, "direction": [1, -1]}]
)
def test_it_homes_lifts_and_goes_to_the_specimen_point(probe_on, driver, mounting):
    probe = probe_on(driver, probe=mounting)
    for point_mm in [(-140, 160), (12.345, -67.891), (12.345, 0)]:
        probe.place(point_mm)


def test_swapped_axes_by_hand():
    settings = StageSettings(
        driver="any", address="", origin_mm=(100, 200), swap_axes=True, direction=(-1, 1)
    )
    assert settings.axes_mm((7, 30)) == (70, 207)


@given(st.booleans(), *[st.sampled_from([1, -1])] * 2, *[st.floats(-999, 999)] * 2)
def test_the_mapping_has_an_inverse(swap, x_sign, y_sign, x_mm, y_mm):
    settings = StageSettings(
        driver="any", address="", origin_mm=(3, -40), swap_axes=swap, direction=(x_sign, y_sign)
    )
    assert settings.specimen_mm(settings.axes_mm((x_mm, y_mm))) == pytest.approx(
        (x_mm, y_mm), abs=1e-9
    )


@pytest.mark.parametrize(
    ("driver", "quirk"),
    [
        *[
            ("zaber", f"zaber_{it}")
            for it in ("moves_unhomed", "checksums", "alerts", "no_resolution")
        ],
        *[
            ("esp300", f"esp_{it}")
            for it in ("announces_limits", "keeps_one_error", "refusal_reads_busy", "micrometres")
        ],
        *[("grbl", f"grbl_{it}") for it in ("work_positions", "inches")],
    ],
)
def test_the_other_guess_works_too(probe_on, driver, quirk):
    probe = probe_on(driver, simulation__quirks=[quirk])
    probe.place((10, 20))
    probe.faults.add("esp_hard_limit" if driver == "esp300" else "stage_stall", after=1, times=1)
    with pytest.raises(PositionLost):
        probe.place((-100, 30))
    probe.place((-100, 30))


def test_a_zaber_lift_has_its_own_microstep(probe_on):
    probe = probe_on("zaber", probe={"lift_microstep_um": 0.125})
    probe.place((0, 0))
    assert probe.gantry.motors[2].position_mm() == pytest.approx(20)


def test_a_zaber_reply_that_fails_its_checksum_is_not_believed(probe_on, monkeypatch):
    probe = probe_on("zaber", simulation__quirks=["zaber_checksums"])
    probe.place((0, 0))
    device = probe.simulated.devices["probe"]
    answer = device.answer
    monkeypatch.setattr(device, "answer", lambda it: answer(it).replace(b"-- 5", b"-- 4"))
    with pytest.raises(InstrumentError, match="garbled"):
        probe.positioner.stage.position_mm()


def test_a_zaber_set_to_another_resolution_is_refused(probe_on):
    probe = probe_on("zaber", probe={"resolution": 32})
    probe.simulated.devices["probe"].receive(bytearray(b"/1 2 set resolution 128\n"))
    with pytest.raises(BadInput, match="axis 2 has 128 microsteps to a step, not 32"):
        probe.reopen()


@pytest.mark.parametrize(("driver", "number"), [("zaber", [1, 2]), ("esp300", 2)])
def test_an_axis_named_twice_is_refused(driver, number):
    with pytest.raises(ValueError, match="name one axis twice"):
        plate_on(driver, probe={"lift_axis": number})


def test_a_grbl_build_that_zeroes_at_home(probe_on):
    lift = {"raised_mm": 0, "lowered_mm": 8}
    probe = probe_on("grbl", probe={"origin_mm": [250, 250], "lift": lift})
    assert probe.positioner.stage.axes[0].travel_mm == (0, 500)
    probe.place((-249, 249))


@each_controller
@pytest.mark.parametrize("fault", ["stage_stall", "stage_power_cut"])
@pytest.mark.parametrize("after", range(4))
def test_a_lost_position_is_noticed_and_homed_away(probe_on, driver, fault, after):
    probe = probe_on(driver)
    probe.place((0, 0))
    probe.faults.add(fault, after=after * (1 if fault == "stage_stall" else 3), times=1)
    try:
        probe.place((50, 60))
    except InstrumentError:
        probe.reopen()
    assert probe.faults.struck[fault] == 1
    probe.place((50, 60))


@each_controller
def test_the_readings_after_a_power_cut_at_rest_are_not_given(probe_on, driver):
    probe = probe_on(driver)
    probe.place((10, 20))
    probe.faults.add("stage_power_cut", times=1)
    with pytest.raises(PositionLost):
        probe.positioner.stage.position_mm()


@pytest.mark.parametrize("driver", ["zaber", "esp300"])
def test_a_stage_displaced_at_rest_is_noticed(probe_on, driver):
    probe = probe_on(driver)
    probe.place((0, 0))
    probe.faults.add("stage_displaced", times=1)
    with pytest.raises(PositionLost):
        probe.positioner.verify()
    probe.place((0, 0))


def test_a_harmless_zaber_flag_neither_stops_it_nor_hides_a_worse_one(probe_on):
    probe = probe_on("zaber", simulation__faults=["zaber_running_hot"])
    probe.place((0, 0))
    probe.faults.add("stage_displaced", times=1)
    with pytest.raises(PositionLost, match="displaced"):
        probe.positioner.verify()


@each_controller
def test_nothing_moves_sideways_when_the_lift_fails_to_home(probe_on, driver):
    probe = probe_on(driver)
    probe.faults.add("stage_homing_fails", times=1)
    with pytest.raises(PositionLost):
        probe.place((0, 0))
    assert all(motor.arrival_s < 0 for motor in probe.gantry.motors)
    probe.place((0, 0))


@each_controller
def test_the_deadline_follows_distance_and_speed(probe_on, driver):
    probe = probe_on(driver, probe={"timeout_s": 3})
    probe.place((0, 0))
    deadlines_s = []
    settings, stage = probe.positioner.settings, probe.positioner.stage
    timed = Positioner("probe", stage, settings, deadlines_s.append)
    timed.start_move((200, 10))
    timed.finish_move()
    assert deadlines_s[-1] == pytest.approx(2 * (200 / 100 + 100 / 2000) + 3, abs=0.04)


@each_controller
def test_a_move_that_never_ends_meets_its_deadline(probe_on, driver):
    probe = probe_on(driver)
    probe.place((0, 0))
    probe.faults.add("stage_jammed")
    probe.lose_patience()
    with pytest.raises(InstrumentError, match="still moving"):
        probe.positioner.get_clear()


@pytest.mark.parametrize("fault", ["grbl_idle_before_move", "grbl_reset_on_open"])
def test_grbl_field_faults(probe_on, fault):
    probe = probe_on("grbl", simulation__faults=[fault])
    probe.place((-100, 100))
    probe.reopen()
    probe.place((100, 40))
    assert probe.faults.struck[fault] >= 2


@pytest.mark.parametrize(
    ("driver", "fault"), [("esp300", "esp_emergency_stop"), ("grbl", "grbl_feed_hold")]
)
def test_a_stop_by_a_person_is_no_ordinary_fault(probe_on, driver, fault):
    probe = probe_on(driver)
    probe.place((0, 0))
    probe.faults.add(fault)
    probe.lose_patience()
    with pytest.raises(Interlocked):
        try:
            probe.place((1, 1))
        finally:
            probe.positioner.abandon_move()


@each_controller
def test_a_lift_that_homes_towards_the_specimen_is_refused(probe_on, driver):
    sign = -1 if driver == "grbl" else 1
    with pytest.raises(BadInput, match="home away from the specimen"):
        probe_on(driver, probe={"lift": {"raised_mm": sign * 30, "lowered_mm": sign * 20}})


def test_the_simulator_sees_a_drag(probe_on):
    probe = probe_on("zaber")
    probe.place((0, 0))
    probe.positioner.stage.start_move({0: 100})
    assert probe.gantry.drags == 1
