import json
import math
import os
import select
import signal
import subprocess
import threading

import pytest
from services import until

from helpers import TONEBURST, run, run_json, small_plate, station_of, write_station
from toneburst.daemon.store.reader import StoreReader


def test_the_demo_finds_its_damage_and_its_replay_agrees(tmp_path, opened):
    done = run("demo", "plate", "--json", cwd=tmp_path)
    result = json.loads(done.stdout)
    (scan,) = result["scans"]
    assert (scan["source"], scan["condition"], scan["alarm"]) == ("simulated", "damaged", True)
    assert len(scan["paths"]) == 450
    (found,) = scan["indications"]
    assert math.dist((found["x_mm"], found["y_mm"]), (0, 80)) < 15
    assert (tmp_path / result["picture"]).read_bytes().startswith(b"\x89PNG")
    assert ": damaged (" in done.stderr

    events = [event.type for event in opened(StoreReader(tmp_path / "demo-data")).events()]
    assert events[events.index("paths_judged") :].count("step_measured") > 225, "judged online"

    (again,) = run_json("replay", tmp_path / "demo-data", "--data", tmp_path / "again")["scans"]
    assert again["source"] == "replayed"
    assert [(it["path"], it["label"]) for it in again["paths"]] == [
        (it["path"], it["label"]) for it in scan["paths"]
    ]


def test_init_writes_a_station_once(tmp_path):
    run("init", tmp_path / "lab", "--template", "plate")
    (tmp_path / "lab" / "station.yaml").write_text("mine")
    assert "exists" in run("init", tmp_path / "lab", status=2).stderr
    assert (tmp_path / "lab" / "station.yaml").read_text() == "mine"


def test_check_identifies_the_instruments_that_simulate_serves(tmp_path):
    places = {
        "scope": "scope",
        "source": "source",
        "laser": "stages__laser",
        "probe": "stages__probe",
    }

    def station_at(addresses):
        changes = {f"instruments__{places[name]}__address": it for name, it in addresses.items()}
        return write_station(tmp_path, small_plate(**changes))

    any_port = {
        "scope": "TCPIP::127.0.0.1::0::SOCKET",
        "source": "socket://127.0.0.1:0",
        "laser": "/dev/laser",
        "probe": "/dev/probe",
    }
    command = [TONEBURST, "simulate", station_at(any_port), "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as simulator:
        try:
            checked = run_json(
                "check", station_at(json.loads(simulator.stdout.readline())["addresses"])
            )
        finally:
            simulator.terminate()
    assert simulator.returncode == 0
    assert checked["source"] == "simulated"
    assert checked["instruments"]["scope"].startswith("TEKTRONIX,DPO5054B")
    assert [file.name for file in tmp_path.iterdir()] == ["station.yaml"]


def test_a_suspended_scan_fires_no_more_until_it_is_continued(tmp_path, bench_for):
    values = small_plate(3, acquisition__shots=3)
    simulated, openings = bench_for(station_of(values)), []
    shutter, answer = simulated.devices["source"], simulated.devices["source"].answer

    def suspend_at_the_first_opening(message):
        was_open, reply = shutter.enabled, answer(message)
        if shutter.enabled and not was_open:
            openings.append(message)
            if len(openings) == 1:
                scan.send_signal(signal.SIGSTOP)
                os.waitid(os.P_PID, scan.pid, os.WSTOPPED)
        return reply

    shutter.answer = suspend_at_the_first_opening
    instruments = simulated.instruments.model_dump(mode="json")
    station = write_station(tmp_path, values | {"instruments": instruments})
    command = [TONEBURST, "scan", station, "--data", tmp_path / "data", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as scan:
        try:
            until(lambda: select.select([scan.stderr], [], [], 0)[0] or len(openings) >= 18)
            assert len(openings) < 18
            assert b"Suspended" in scan.stderr.readline()
            assert not shutter.enabled
        finally:
            scan.send_signal(signal.SIGCONT)
        result, _ = scan.communicate(timeout=120)
    assert len(json.loads(result)["scans"][0]["paths"]) == 18


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_the_shutter_closes_however_the_scan_ends(tmp_path, bench_for, how):
    values = small_plate(simulation__realtime=True, acquisition__shots=20)
    if how == signal.SIGKILL:
        values["acquisition"]["shots"] = 5000  # so that only the clean-up can close it in time
    simulated = bench_for(station_of(values))
    for gantry in simulated.bench.carriers.values():
        for motor in gantry.motors:
            motor.speed_mm_per_s = 1e4
    shutter, toggled = simulated.devices["source"], threading.Semaphore(0)
    simulated.bench.audit_beam = lambda opening=None: opening is None or toggled.release()
    station = write_station(
        tmp_path, values | {"instruments": simulated.instruments.model_dump(mode="json")}
    )

    # A shell has its background jobs ignore SIGINT, and their children inherit that.
    command = ["env", "--default-signal=INT", TONEBURST, "scan", station]
    command += ["--data", tmp_path / "data"]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as scan:
        assert toggled.acquire(timeout=120)
        scan.send_signal(how)
        scan.communicate(timeout=120)  # the children hold this pipe too, until they are gone
    assert not shutter.enabled
    assert scan.returncode != 0
