from helpers import run, run_json
from toneburst.daemon.store.reader import StoreReader


def test_the_pipes_defect_is_alarmed_at_once_and_nothing_before(shared, tmp_path):
    recording = shared / "measured" / "pipe-monitoring"
    scans = run_json("replay", recording, "--baseline-scans", 100, "--data", tmp_path)["scans"]
    assert not any(scan["alarm"] for scan in scans[:207])
    assert all(scan["alarm"] and scan["condition"] == "damaged" for scan in scans[209:])
    assert sum(scan["condition"] == "healthy" for scan in scans[:207]) > 200
    assert min(it["index"] for it in scans[231:]) > max(it["index"] for it in scans[207:211])
    assert all(it["index"] == max(path["index"] for path in it["paths"]) for it in scans)


def test_delamination_scores_above_thirty_degrees_of_warming(shared, tmp_path, opened):
    recording = shared / "measured" / "composite-temperature"
    scans = run_json("replay", recording, "--baseline-scans", 1, "--data", tmp_path)["scans"]
    cold, warm, *damaged = (max(path["index"] for path in it["paths"]) for it in scans)
    assert cold < warm < min(damaged)
    assert scans[1]["condition"] != "damaged"
    assert all(it["condition"] != "healthy" for it in scans[2:])
    assert [it.temperature_c for it in opened(StoreReader(tmp_path)).waveforms(2)] == [50, 50]


def test_more_baseline_scans_than_there_are_is_refused(shared, tmp_path):
    recording, data = shared / "measured" / "composite-temperature", tmp_path / "data"
    done = run("replay", recording, "--baseline-scans", 5, "--data", data, status=2)
    assert "it has only 4 scans" in done.stderr
    assert not data.exists()
