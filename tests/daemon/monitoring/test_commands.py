import json

import pytest
from click.testing import CliRunner

from toneburst.daemon.cli.main import main


@pytest.fixture
def command(rod, tmp_path):
    """On a folder whose scans 1-6 are the baseline, 7 is healthy, and 8-10 raised an alarm."""
    for added in (None, *[{1.2e-3: 0.05}] * 3):
        rod.next(added=added)
    rod.store.close()

    def run(line, status=0):
        done = CliRunner().invoke(main, [*line.split(), "--data", str(tmp_path)])
        assert done.exit_code == status, done.output
        return json.loads(done.stdout) if "--json" in line else done.output

    return run


def test_an_alarm_is_listed_acknowledged_and_cleared(command):
    assert "Alarm 1, damage (change): path A changed in 3" in command("alarms list")
    assert "by night-shift: booked" in command(
        "alarms acknowledge 1 --by night-shift --note booked"
    )
    assert command("alarms list --json")["alarms"][0]["scan"] == 10
    assert "no alarm 2" in command("alarms clear 2 --because repaired", status=2)
    assert "empty" in command("alarms clear 1 --because=", status=2)
    command("alarms clear 1 --because repaired")
    assert command("alarms list --json") == {"alarms": []}
    assert ": repaired" in command("alarms list --all")


def test_an_alarm_that_outlasts_its_damage_says_how_it_clears(rod_with, tmp_path):
    rod = rod_with(confirm_scans=2)
    for added in ({1.2e-3: 0.05}, {1.2e-3: 0.05}, None):
        rod.next(added=added)
    status, listed = (
        CliRunner().invoke(main, [*it, "--data", str(tmp_path)]).output
        for it in (["status"], ["alarms", "list"])
    )
    assert "healthy in scan 9" in status
    assert "but a damage alarm has not cleared yet" in status
    for text in (status, listed):
        assert "1, damage (change): path A" in text
        assert "it clears after 2 healthy scans in a row (1 so far)" in text


def test_a_baseline_is_extended_and_replaced_on_the_record(command):
    for scans, why in [("7-8", "scan 8: it showed"), ("9-7", "rising"), ("77", "no scan 77")]:
        assert why in command(f"baseline extend {scans}", status=2)
    assert "at most" in command("baseline extend 1-99999999", status=2)
    assert "scans 1-7\n" in command("baseline extend 7")
    assert "scans 2 8-10\n" in command("baseline replace 2,8-9 10 --force --note clamp")
    assert [it["note"] for it in command("baseline show --json")["baselines"]] == ["clamp"]
    assert command("baseline show --history").count("Baseline") == 3
