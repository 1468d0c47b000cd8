import csv
import json
from contextlib import closing

import h5py
import numpy as np
import pytest
from click.testing import CliRunner
from scipy.io import loadmat

from helpers import run, small_plate, station_of
from toneburst.daemon import kinds
from toneburst.daemon.cli.main import main
from toneburst.daemon.exports.exporting import export_scans
from toneburst.daemon.monitoring.baselines import baseline_history, change_baseline
from toneburst.daemon.pipeline.coordinator import Coordinator
from toneburst.daemon.recordings.examples import labelled_scans
from toneburst.daemon.recordings.opening import open_recording
from toneburst.daemon.recordings.shots import load_shots
from toneburst.daemon.reports.summary import scan_summary
from toneburst.daemon.store.reader import StoreReader
from toneburst.models.errors import BadInput, ToneburstError

NAMES = ["out.h5", "out.mat", "out.csv", "out"]


def export(store, *arguments, status=0):
    done = CliRunner().invoke(
        main, ["export", "--data", str(store.folder), *map(str, arguments)], catch_exceptions=False
    )
    assert done.exit_code == status, done.output
    return done


def essence(path):
    return [
        (
            scan.recorded_at,
            scan.temperature_c,
            scan.stopped_because,
            [
                (
                    it.target,
                    it.time,
                    it.timed_from_trigger,
                    it.label,
                    load_shots(it.shots_at).tobytes(),
                )
                for it in scan.traces
            ],
        )
        for scan in open_recording(path).scans
    ]


def table(file):
    with file.open(encoding="utf-8-sig", newline="") as opened:
        return list(csv.DictReader(opened))


@pytest.mark.parametrize("name", NAMES)
def test_an_export_opens_exactly_as_its_data_folder_does(store, tmp_path, name):
    export(store, "--out", tmp_path / name)
    moved = (tmp_path / name).rename(tmp_path / f"moved-{name}")
    assert essence(moved) == essence(store.folder)
    recording = open_recording(moved)
    assert recording.station == store.scan(1).provenance.station
    assert [it.source for it in recording.origins] == ["simulated"]
    first, second = recording.scans
    assert first.name == "+a"
    assert (first.stopped_because, second.stopped_because) == (None, "-stopped by hand")
    assert [it.target.recorded_fault for it in first.traces] == [None, "clipped", None, None, None]
    (corrected,) = labelled_scans(moved)
    assert corrected.labels == ["pristine", None, None, None, None]


def test_a_plate_scan_replays_from_an_export_to_the_same_result(tmp_path):
    with Coordinator(tmp_path / "data") as coordinator:
        scanned = coordinator.scan(station_of(small_plate()), simulate=True)
        export(coordinator.store, "--out", tmp_path / "out", "--format", "csv")
        recording = open_recording(tmp_path / "out")
        (replayed,) = coordinator.replay(recording, kinds.station_from(recording.station))
        live, again = (scan_summary(coordinator.store, it.id) for it in (scanned, replayed))
    assert (again["source"], again["condition"]) == ("replayed", live["condition"])
    assert [it["label"] for it in again["paths"]] == [it["label"] for it in live["paths"]]
    for found, expected in zip(again["indications"], live["indications"], strict=True):
        assert found == {
            key: it if isinstance(it, str) else pytest.approx(it, rel=0.01, abs=0.1)
            for key, it in expected.items()
        }


def test_tables_are_marked_and_typed_text_is_no_formula(store, tmp_path):
    export(store, "--out", tmp_path / "out", "--format", "csv")
    for name in ("scans", "paths", "indications", "manifest"):
        rows = table(tmp_path / "out" / f"{name}.csv")
        assert {row["source"] for row in rows} == {"simulated"}
        for cell in (cell for row in rows for cell in row.values()):
            if cell.startswith(("=", "+", "-", "@")):
                assert float(cell) < 0
    first = table(tmp_path / "out" / "paths.csv")[0]
    assert (first["path"], first["label"], first["operator_label"], first["energy_db"]) == (
        "'=1+1",
        "damaged",
        "pristine",
        "-2.0",
    )
    assert table(tmp_path / "out/maps/scan_1_simulated_depth.csv")[-1] == {
        "x_mm": "2",
        "y_mm": "6",
        "value": "5",
    }


def test_other_programs_read_the_files(store, tmp_path):
    export(store, "--out", tmp_path / "a.h5")
    export(store, "--out", tmp_path / "a.mat")
    in_mat = loadmat(tmp_path / "a.mat", simplify_cells=True)["scan_2"]
    with h5py.File(tmp_path / "a.h5") as root:
        in_hdf5 = root["scan_2"]
        assert in_hdf5.attrs["source"] == in_mat["source"] == "simulated"
        assert (
            in_hdf5["waveforms/path"].asstr()[2]
            == in_mat["waveforms"]["path"][2]
            == 'Süd, "A"; ../1'
        )
        for scan in in_hdf5, in_mat:
            np.testing.assert_array_equal(scan["volts"][2, :40], store.waveforms(2)[2].volts)
            assert np.isnan(scan["volts"][2, 40:]).all()
            assert scan["maps"]["depth"]["values"][1, 2] == 5


def test_scans_are_chosen_by_number_range_or_last(store, another_scan, tmp_path):
    another_scan()
    another_scan()
    done = export(store, "--out", tmp_path / "out", "--scan", "1", "--scan", "3-last", "--json")
    assert json.loads(done.stdout)["scans"] == 3
    assert [row["scan"] for row in table(tmp_path / "out/scans.csv")] == ["1", "3", "4"]
    assert "has no scan 9" in export(store, "--out", tmp_path / "b", "--scan", 9, status=2).stderr
    assert not (tmp_path / "b").exists()


@pytest.mark.parametrize("name", NAMES)
def test_only_an_export_is_replaced_and_only_when_asked(store, tmp_path, name):
    out = tmp_path / name
    export(store, "--out", out)
    assert "--force" in export(store, "--out", out, "--scan", 1, status=2).stderr
    assert len(open_recording(out).scans) == 2
    export(store, "--out", out, "--results-only", "--force")
    with pytest.raises(BadInput, match="results but no waveforms"):
        open_recording(out)
    mine = out / "thesis.tex" if out.is_dir() else out
    mine.write_text("mine")
    export(store, "--out", out, "--force", status=2)
    export(store, "--out", store.folder, "--force", status=2)
    assert mine.read_text() == "mine"


@pytest.mark.parametrize("name", NAMES)
def test_a_failed_export_leaves_the_earlier_one_and_nothing_else(store, tmp_path, name):
    def disk_fills(ids, _):
        yield ids[0]
        raise OSError(28, "No space left on device")

    export_scans(store.folder, tmp_path / name)
    with pytest.raises(ToneburstError, match="No space left"):
        export_scans(store.folder, tmp_path / name, replace=True, track=disk_fills)
    assert {it.name for it in tmp_path.iterdir()} == {"data", name}
    assert len(open_recording(tmp_path / name).scans) == 2


@pytest.mark.parametrize("name", NAMES[:2])
def test_an_export_that_was_cut_short_anywhere_is_refused(store, tmp_path, name):
    export_scans(store.folder, tmp_path / name)
    whole = (tmp_path / name).read_bytes()
    for size in range(0, len(whole), len(whole) // 20):
        (cut := tmp_path / f"{size}{name}").write_bytes(whole[:size])
        with pytest.raises(BadInput, match=cut.name):
            open_recording(cut)


@pytest.mark.parametrize(
    ("how", "what"), [({"source": "measured"}, "source"), ({"station": "other"}, "`name`")]
)
def test_scans_of_different_things_have_no_one_station(store, another_scan, tmp_path, how, what):
    another_scan(**how)
    export(store, "--out", tmp_path / "all.h5")
    for recording in store.folder, tmp_path / "all.h5":
        with pytest.raises(BadInput, match=f"scans 1 and 3 differ in {what}.*export --scan"):
            assert open_recording(recording).station
    export(store, "--out", tmp_path / "one.h5", "--scan", "last")
    assert open_recording(tmp_path / "one.h5").station == store.scan(3).provenance.station


def test_an_excerpt_brings_its_baseline_and_never_becomes_its_own(store, another_scan, tmp_path):
    def scans_and_baseline(chosen):
        export(store, "--out", out := tmp_path / f"{chosen}.h5", "--scan", chosen)
        recording = open_recording(out)
        names = [scan.name for scan in recording.scans]
        return names, recording.station["monitoring"]["baseline_scans"]

    for _ in range(3):
        another_scan(baseline_scans=1)
    change_baseline(store, "set", [4], "an engineer", force=True)
    assert scans_and_baseline("5") == (["4", "5"], 1)
    assert scans_and_baseline("3") == (["3"], 0)


def test_a_replay_finds_a_baseline_that_began_later(store, another_scan, tmp_path):
    for _ in range(3):
        another_scan()
    change_baseline(store, "set", [3, 4], "an engineer", force=True)
    run("replay", store.folder, "--data", tmp_path / "again")
    with closing(StoreReader(tmp_path / "again")) as again:
        assert [it.scans for it in baseline_history(again)] == [(3, 4)]


def test_scans_taken_out_of_a_baseline_do_not_return_in_a_replay(store, another_scan):
    another_scan()
    change_baseline(store, "set", [1, 3], "an engineer", force=True)
    change_baseline(store, "replace", [1], "an engineer", force=True)
    assert open_recording(store.folder).station["monitoring"]["baseline_scans"] == 1


def test_a_replay_keeps_the_first_scans_of_a_baseline_that_was_extended(store, another_scan):
    for _ in range(3):
        another_scan()
    change_baseline(store, "set", [1, 3], "an engineer", force=True)
    change_baseline(store, "extend", [5], "an engineer", force=True)
    # Scan 2 was aborted, and so is passed over.
    assert open_recording(store.folder).station["monitoring"]["baseline_scans"] == 3
