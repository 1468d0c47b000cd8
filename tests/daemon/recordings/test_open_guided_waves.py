import json

import h5py
import numpy as np
import pytest
from composite import array_station, write_open_guided_waves

from toneburst.daemon.recordings.opening import open_recording
from toneburst.daemon.recordings.shots import load_shots
from toneburst.models.errors import BadInput


def test_folders_become_scans_in_order_of_time(tmp_path):
    volts = write_open_guided_waves(tmp_path / "20180605T090000_D13", khz=(40, 100))
    write_open_guided_waves(tmp_path / "20180604T164628_baseline_1", khz=(40,), temperature_c=23)
    healthy, damaged = open_recording(tmp_path).scans

    assert (healthy.recorded_at, healthy.temperature_c) == ("2018-06-04T16:46:28", 23)
    assert {it.label for it in healthy.traces} == {"pristine"}
    assert {it.label for it in damaged.traces} == {"region_4"}
    assert [it.target.frequency_hz for it in damaged.traces] == [40e3] * 66 + [100e3] * 66
    trace = damaged.traces[66 + 10]
    assert trace.target.path == "T1-T12"
    assert (trace.time.sample_rate_hz, trace.time.t0_s) == (5e5, 0)
    np.testing.assert_allclose(load_shots(trace.shots_at)[0], volts[10, 1], rtol=1e-6)


def test_the_temperature_set_names_its_state_one_folder_up(tmp_path):
    write_open_guided_waves(tmp_path / "OGW_udam" / "20180101T000000", khz=(40,))
    write_open_guided_waves(tmp_path / "OGW_dam_D04" / "20180102T000000", khz=(40,))
    assert [it.traces[0].label for it in open_recording(tmp_path).scans] == ["pristine", "region_1"]


def test_positions_are_the_published_ones(tmp_path, shared):
    published = json.loads((shared / "array-geometry.json").read_text())
    write_open_guided_waves(tmp_path / "scan", khz=(40,))
    for trace in open_recording(tmp_path / "scan" / "pc_f40kHz.h5").scans[0].traces:
        ends_mm = [tuple(published["transducers"][it]) for it in trace.target.path.split("-")]
        assert [trace.target.tx_mm, trace.target.rx_mm] == ends_mm
        array_station().complete(trace.target)
    centres_mm = np.reshape(list(published["damage"].values()), (7, 4, 2)).mean(axis=1)
    np.testing.assert_array_equal(list(array_station().array.regions.values()), centres_mm)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("command/pitchcatch/channels", np.ones((65, 2), int)),
        ("command/pitchcatch/channels", np.full((66, 2), 12)),
        ("command/pitchcatch/signal_frequency", [np.nan]),
        ("command/pitchcatch/sampling_frequency", None),
        ("pitchcatch/catch", None),
        ("pitchcatch/catch", np.full((66, 500), np.nan)),
    ],
)
def test_a_bad_file_is_named(tmp_path, name, value):
    write_open_guided_waves(tmp_path / "scan", khz=(40,))
    with h5py.File(tmp_path / "scan" / "pc_f40kHz.h5", "r+") as file:
        del file[name]
        if value is not None:
            file[name] = value
    with pytest.raises(BadInput, match=r"pc_f40kHz\.h5"):
        open_recording(tmp_path)
