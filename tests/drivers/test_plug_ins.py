"""The example in docs/drivers.md, installed as a package of its own."""

import re
import tomllib

import contracts
import pytest
import yaml

from helpers import ROOT, run_json, small_plate, write_station
from toneburst.drivers import registry

EXAMPLE = dict(re.findall(r"```(\w+)\n(.*?)```", (ROOT / "docs/drivers.md").read_text(), re.DOTALL))


@pytest.fixture
def package(tmp_path, monkeypatch):
    (tmp_path / "my_monitor.py").write_text(EXAMPLE["python"])
    (metadata := tmp_path / "my_monitor-1.dist-info").mkdir()
    (metadata / "METADATA").write_text("Name: my-monitor\nVersion: 1\n")
    groups = tomllib.loads(EXAMPLE["toml"])["project"]["entry-points"]
    groups["toneburst.switch"] = {"broken": "no_such_module:Switch"}
    (metadata / "entry_points.txt").write_text(
        "".join(f"[{it}]\n{key} = {value}\n" for it in groups for key, value in groups[it].items())
    )
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    registry._plug_ins.cache_clear()
    yield tmp_path
    registry._plug_ins.cache_clear()


def test_the_example_keeps_its_roles_contract(package):
    assert registry.driver_names("thermometer") == ["monitor", "scpi"]
    for check in contracts.CHECKS["thermometer"]:
        contracts.run("thermometer", "monitor", check)


def test_a_station_file_can_name_it(package):
    values = small_plate()
    values["instruments"] |= yaml.safe_load(EXAMPLE["yaml"])
    found = run_json("check", write_station(package, values), "--simulate")
    assert "MY LAB,MONITOR" in found["instruments"]["thermometer"]


def test_a_plug_in_that_cannot_be_loaded_is_named(package):
    with pytest.raises(ValueError, match="cannot load no_such_module:Switch"):
        registry.driver_class("switch", "broken")
