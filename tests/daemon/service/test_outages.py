"""Short, seeded runs of the benchmarks."""

import runpy

from helpers import ROOT


def benchmark(name):
    return runpy.run_path(ROOT / "benchmarks" / f"{name}.py")["run"]


def test_killing_each_process_loses_nothing_and_one_client_lasts_throughout(tmp_path):
    result = benchmark("kills")(kills=3, seed=1, folder=tmp_path)
    assert result["kills"] == {"acquisition": 1, "analysis": 1, "coordinator": 1}
    assert list(result["scans"]) == ["complete"]
    faults = "lost duplicated scans_with_a_gap source_on_at_the_end moves_with_source_on"
    assert not [name for name in faults.split() if result[name]]
