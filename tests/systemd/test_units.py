import re
import shutil
import subprocess

import pytest

from helpers import run, run_json, small_plate, write_station


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    folder = tmp_path_factory.mktemp("units") / "50% of $HOME"
    folder.mkdir()
    file = write_station(folder, small_plate(name="Tank 4/north"))
    out = tmp_path_factory.mktemp("etc")
    steps = run_json("unit", file, "--data", folder / "data", "--out", out)["steps"]
    assert steps[-1] == "systemctl enable --now toneburst@Tank-4-north"
    return out


def analyse(written, *arguments):
    if not shutil.which("systemd-analyze"):
        pytest.skip("it needs systemd-analyze")
    unit = written / "systemd/system/toneburst@Tank-4-north.service"
    return subprocess.run(["systemd-analyze", *arguments, unit], capture_output=True, text=True)


def test_systemd_accepts_the_unit_without_a_warning(written):
    done = analyse(written, "verify")
    assert (done.returncode, done.stderr) == (0, "")


def test_the_unit_is_hardened(written):
    done = analyse(written, "security", "--offline=true")
    assert float(re.search(r"exposure level.*: (\d+\.\d)", done.stdout)[1]) <= 3.0


def test_the_drop_in_keeps_odd_paths_whole_and_makes_safe_the_same_station(written):
    text = (written / "systemd/system/toneburst@Tank-4-north.service.d/station.conf").read_text()
    assert re.search(r'ExecStart=".*" serve ".*/50%% of \$\$HOME/station.yaml" --data', text)
    assert re.search(r'ExecStopPost=-".*" safe ".*/50%% of \$\$HOME/station.yaml"\n', text)
    assert re.search(r'BindPaths=".*/50%% of \$HOME/data"', text)


def test_a_second_station_of_the_same_name_does_not_replace_the_first(written, tmp_path):
    file = write_station(tmp_path, small_plate(name="Tank 4 north"))
    assert "a `name` of its own" in run("unit", file, "--out", written, status=2).stderr
