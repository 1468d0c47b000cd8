import os
import signal
from contextlib import closing

import pytest

from helpers import connected_to, small_plate, station_of
from toneburst.daemon import kinds
from toneburst.daemon.host import InUse
from toneburst.daemon.pipeline.coordinator import Coordinator
from toneburst.daemon.recordings.opening import open_recording
from toneburst.daemon.store.writer import Store
from toneburst.models.errors import BadInput, ToneburstError

PRISTINE = {"simulation__plate__damages": []}


def test_conditions_and_the_alarm_follow_the_plate(tmp_path):
    def scan(**changes):
        return coordinator.scan(station_of(small_plate(7, **changes)), simulate=True)

    with Coordinator(tmp_path) as coordinator:
        healthy = scan(**PRISTINE)
        thinned = scan(**PRISTINE, simulation__plate__thickness_mm=1.72)
        blocked = scan(simulation__faults=["beam_blocked"])
        verdicts = coordinator.store.worst_verdicts(blocked.id)
        replayed = list(coordinator.replay(open_recording(tmp_path), station_of(small_plate(7))))

    outcomes = [("healthy", False), ("damaged", True), ("inconclusive", True)]
    assert [(it.findings.condition, it.alarm) for it in (healthy, thinned, blocked)] == outcomes
    assert thinned.findings.measures["thickness_mm"] == pytest.approx(1.72, abs=0.01)
    assert [(it.label, it.reason) for it in verdicts] == [("unknown", "no signal")] * 98
    assert [(it.findings.condition, it.alarm) for it in replayed] == outcomes
    assert replayed[0].series != healthy.series


def test_killed_workers_lose_and_repeat_nothing(tmp_path, bench_for):
    station = station_of(small_plate(7))
    simulated = bench_for(station)
    victims = {10: "acquisition", 30: "analysis"}

    def kill(event):
        if event.type == "step_measured" and (role := victims.pop(event.data["step"], None)):
            os.kill(coordinator.hub.pid(role), signal.SIGKILL)

    with Coordinator(tmp_path, kill) as coordinator:
        scan = coordinator.scan(connected_to(simulated, station))
        stored = [target.path for target in coordinator.store.targets(scan.id)]
        provisional = [it.path for it in coordinator.store.verdicts(scan.id, "provisional")]
    assert not victims
    assert stored == provisional == list(station.paths)
    assert (scan.state, scan.findings.condition) == ("complete", "damaged")
    assert scan.provenance.source == "simulated", "simulators give themselves away"
    assert simulated.bench.moves_with_beam_on == 0


def test_an_interrupted_scan_keeps_its_paths_and_is_never_healthy(tmp_path):
    def interrupt(event):
        if event.type == "paths_judged":
            coordinator.interrupt("enough")

    with Coordinator(tmp_path, interrupt) as coordinator:
        with pytest.raises(ToneburstError, match="enough"):
            coordinator.scan(station_of(small_plate(15, **PRISTINE)), simulate=True)
        (scan,) = coordinator.store.scans()
        assert 15 <= len(coordinator.store.worst_verdicts(scan.id)) < 450
        with pytest.raises(InUse):
            Store(tmp_path)
    assert (scan.state, scan.findings.condition) == ("aborted", "inconclusive")


def test_a_scan_left_open_by_a_crash_is_closed_at_the_next_start(tmp_path):
    station = station_of(small_plate())
    with Coordinator(tmp_path) as coordinator:
        provenance = coordinator.check(station, simulate=True).provenance()
        with closing(Store(tmp_path)) as store:
            steps = kinds.plan_for(station).next_steps(0, ())
            store.begin_scan(store.series("plate", "simulated"), provenance, steps)
        coordinator.scan(station, simulate=True)
        scan, _ = coordinator.store.scans()
    assert (scan.state, scan.findings.condition) == ("aborted", "inconclusive")


def test_bad_input_is_refused_before_anything_moves_or_is_stored(tmp_path, bench_for):
    refusals = {
        "`acquisition.sample_rate_hz` is 25000000.0, but the model": {
            "acquisition__sample_rate_hz": 25e6
        },
        "`analysis.band_hz` is .* but the model": {"analysis__band_hz": [800e3, 1000e3]},
        "path E1-R1: its A1 gate runs from 108 to 183 us": {"acquisition__samples": 1500},
        "no such model file": {"analysis__model": "missing.safetensors"},
        "path E.*outside its travel": {"instruments__stages__laser__origin_mm": [400, 250]},
    }
    with Coordinator(tmp_path / "data") as coordinator:
        for complaint, changes in refusals.items():
            station = station_of(small_plate(**changes))
            simulated = bench_for(station)
            with pytest.raises(BadInput, match=complaint):
                coordinator.scan(connected_to(simulated, station))
            gantries = simulated.bench.carriers.values()
            assert all(motor.arrival_s < 0 for it in gantries for motor in it.motors)
    assert not (tmp_path / "data").exists()
