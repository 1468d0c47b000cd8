import numpy as np
import pytest

from helpers import run, run_json
from toneburst.daemon.station.loading import template
from toneburst.daemon.store.reader import StoreReader


@pytest.mark.parametrize(
    ("name", "scans", "rate_hz", "t0_s"),
    [("pipe-monitoring", 236, 195e3, 0), ("aluminium-arrivals", 1, 5e6, -1e-4)],
)
def test_measured_data_passes_through_within_one_step(
    shared, tmp_path, opened, name, scans, rate_hz, t0_s
):
    result = run_json("replay", shared / "measured" / name, "--data", tmp_path)["scans"]
    assert [scan["scan"] for scan in result] == [str(n + 1) for n in range(scans)]
    assert {(it["source"], it["condition"]) for it in result} == {("replayed", "inconclusive")}

    store = opened(StoreReader(tmp_path))
    stored = [waveform for scan in store.scans() for waveform in store.waveforms(scan.id)]
    source = np.load(shared / "measured" / name / "waveforms.npy")
    for waveform, volts in zip(stored, source, strict=True):
        assert np.abs(waveform.volts - volts).max() <= np.abs(volts).max() / 32768
        assert waveform.time.sample_rate_hz == rate_hz
        assert waveform.time.t0_s == pytest.approx(t0_s, abs=1e-12)
        assert waveform.quality.fault is None
    if name == "aluminium-arrivals":
        arrivals_us = [path["arrival_us"] for path in result[0]["paths"]]
        assert arrivals_us == pytest.approx([26.8, 44.8, 83.8, 148.5], abs=1)


def test_repeat_shots_are_averaged_and_a_clipped_recording_is_flagged(tmp_path, opened):
    wave = np.sin(np.arange(2000) / 5) * np.exp(-((np.arange(2000) - 900) ** 2) / 4e4)
    np.save(tmp_path / "all.npy", [0.95 * wave, 1.05 * wave, np.clip(wave, -0.5, 0.5)])
    rows = [f"{path},all.npy,{row},1e6" for row, path in enumerate(["twice", "twice", "cut"])]
    (tmp_path / "manifest.csv").write_text("\n".join(["path,file,row,sample_rate_hz", *rows]))
    run("replay", tmp_path, "--data", tmp_path / "data")

    twice, cut = opened(StoreReader(tmp_path / "data")).waveforms(1)
    np.testing.assert_allclose(twice.volts, wave, atol=1e-4)
    assert (twice.quality.shots_used, cut.quality.fault) == (2, "clipped")


def test_a_recording_at_another_rate_is_refused(shared, tmp_path):
    recording, data = shared / "measured" / "aluminium-arrivals", tmp_path / "data"
    done = run("replay", recording, "--station", template("plate"), "--data", data, status=2)
    assert "manifest.csv, line 2: it is sampled at 5e+06 Hz" in done.stderr
    assert not data.exists()
