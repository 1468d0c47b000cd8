import json
import subprocess

import pytest
from rigs import plate_on, plate_values, true_position_mm

from helpers import TONEBURST, run, run_json, station_of, write_station
from toneburst.daemon import kinds
from toneburst.daemon.pipeline.session import Session
from toneburst.models.errors import ToneburstError


def typing(text, *arguments):
    command = [TONEBURST, *map(str, arguments)]
    return subprocess.run(command, input=text, capture_output=True, text=True, timeout=600)


def test_jog_closes_the_shutter_lifts_the_probe_and_keeps_within_the_travel(bench_for, tmp_path):
    values = plate_values(probe={"swap_axes": True}, simulation__faults=["shutter_left_open"])
    simulated = bench_for(station_of(values))
    values["instruments"] = simulated.instruments.model_dump(mode="json")
    file, probe = write_station(tmp_path, values), simulated.bench.carriers["probe"]

    done = typing("probe\nx 1\nto 10 20\nlower\ny -5\nx 900\nto nan 0\n", "jog", file)
    assert done.returncode == 0, done.stderr
    assert "does not know where it is" in done.stderr
    assert "outside its travel" in done.stderr
    assert true_position_mm(simulated, "probe") == pytest.approx((10, 15), abs=1e-3)
    assert not probe.touching(simulated.bench.clock.now_s())

    stages = run_json("jog", file, "probe", "--by", "-30", "0", "--lower")["stages"]
    assert stages["probe"]["specimen_mm"] == pytest.approx((-20, 15), abs=1e-3)
    assert stages["laser"] == {"specimen_mm": None, "axes_mm": None}
    assert probe.touching(simulated.bench.clock.now_s())
    assert (probe.drags, simulated.bench.moves_with_beam_on) == (0, 0)
    assert "laser, probe" in run("jog", file, "--home", status=2).stderr


def test_calibrate_finds_time_zero_with_a_probe_placed_by_hand(tmp_path):
    file = write_station(tmp_path, plate_values("manual", simulation__launch_delay_s=183e-6))
    done = typing("\n", "calibrate", file, "--simulate", "--json")
    assert done.stderr.count("Place the probe at x = -140 mm, y = 160 mm") == 1
    found = json.loads(done.stdout)
    assert found["source"] == "simulated"
    assert found["settings"] == {"acquisition.trigger.delay_s": pytest.approx(183e-6, abs=0.5e-6)}
    assert list(tmp_path.iterdir()) == [file]


def test_a_manual_scan_asks_at_the_terminal_and_stops_when_nobody_is_there(tmp_path):
    file = write_station(tmp_path, plate_values("manual"))
    done = typing("\n\n", "scan", file, "--simulate", "--data", tmp_path / "data")
    assert done.stderr.count("Place the probe") == 3
    assert done.returncode == 1
    assert "needs an operator" in done.stderr


def test_a_question_can_be_cancelled_or_go_unanswered(opened):
    station = plate_on("manual", probe={"patience_s": 2})
    session, asked = opened(Session(station, simulate=True)), []
    hub, steps = session.hub, kinds.plan_for(station).next_steps(0, ())[:1]
    session.connect()
    with pytest.raises(ToneburstError, match="needs an operator"):
        session.measure(steps)
    hub.prompts.on_change = lambda question: (asked.append(question), hub.cancel("acquisition"))
    assert session.measure(steps) == []
    assert asked == ["Place the probe at x = -140 mm, y = 160 mm", None]
    hub.prompts.on_change = asked.append
    with pytest.raises(ToneburstError, match="nobody answered"):
        session.measure(steps)
