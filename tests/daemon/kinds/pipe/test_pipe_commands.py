import shutil
from pathlib import Path

import pytest

from helpers import run_json, station_values, write_station


def test_the_demo_finds_its_defects_and_replays_to_the_same_result(tmp_path):
    demo = run_json("demo", "pipe", "--data", tmp_path / "demo")
    (scan,) = demo["scans"]
    assert (scan["source"], scan["condition"], scan["alarm"]) == ("simulated", "damaged", True)
    assert {it["path"]: it["label"] for it in scan["paths"]} == {
        "forward": "corrosion",
        "backward": "groove",
    }
    places_m = sorted(it["distance_m"] for it in scan["indications"])
    assert places_m == pytest.approx([-2.2, -1.3, -0.7, 1.5, 2.4, 3.8], abs=0.03)
    assert Path(demo["picture"]).stat().st_size > 10_000

    (again,) = run_json("replay", tmp_path / "demo", "--data", tmp_path / "again")["scans"]
    for first, second in zip(scan["indications"], again["indications"], strict=True):
        assert second["label"] == first["label"]
        for key in "distance_m", "cross_section_percent":
            assert second[key] == pytest.approx(first[key], rel=0.003)


def test_the_measured_pipes_large_echo_is_located_but_not_named(shared, tmp_path):
    source = shared / "measured/pipe-monitoring"
    shutil.copy(source / "waveforms.npy", tmp_path)
    rows = (source / "manifest.csv").read_text().splitlines()
    (tmp_path / "manifest.csv").write_text("\n".join(rows[:3]))
    values = station_values(
        "pipe",
        pipe__material__shear_m_per_s=3111,
        known_features=[],
        excitation={"frequency_hz": 18e3, "cycles": 8},
        transducer={},
        analysis={"time_zero": "burst_centre"},
    )
    station = write_station(tmp_path, values)
    (scan,) = run_json("replay", tmp_path, "--station", station, "--data", tmp_path / "d")["scans"]
    largest = scan["indications"][0]
    assert largest["distance_m"] == pytest.approx(-2.87, abs=0.03)
    assert {it["label"] for it in scan["indications"]} == {"unknown"}
    assert "128000, not 18000" in largest["note"]
    assert (scan["condition"], scan["alarm"]) == ("inconclusive", False)
