from pathlib import Path

import pytest

from helpers import run_json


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
