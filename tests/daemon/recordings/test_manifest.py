import numpy as np
import pytest

from toneburst.daemon.recordings.opening import open_recording
from toneburst.daemon.recordings.shots import load_shots
from toneburst.models.errors import BadInput

TRACES = np.arange(120.0).reshape(4, 30)


@pytest.fixture
def recording(tmp_path):
    np.save(tmp_path / "w.npy", TRACES)
    np.save(tmp_path / "nan.npy", np.r_[np.zeros(20), np.nan])
    np.save(tmp_path / "pickled.npy", np.array([{}], object))

    def build(*lines):
        (tmp_path / "manifest.csv").write_text("\n".join(lines))
        return open_recording(tmp_path)

    return build


def test_scans_keep_their_order_and_repeats_are_grouped(recording):
    late, early = recording(
        "scan,path,file,row,sample_rate_hz,time,temperature_c",
        "b,P,w.npy,0,1e6,2026-05-01,21.5",
        "a,P,w.npy,1,1e6,,",
        "b,Q,w.npy,2,1e6,,",
        "b,P,w.npy,3,1e6,,",
    ).scans
    assert (late.name, late.recorded_at, late.temperature_c) == ("b", "2026-05-01", 21.5)
    assert (early.name, len(early.traces)) == ("a", 1)
    np.testing.assert_array_equal(load_shots(late.traces[0].shots_at), TRACES[[0, 3]])


@pytest.mark.parametrize(
    ("row", "complaint"),
    [
        ("Q,gone.npy,0,1e6", "gone.npy: No such file"),
        ("Q,w.npy,4,1e6", "rows 0 to 3"),
        ("Q,w.npy,,1e6", "name one under `row`"),
        ("Q,w.npy,1,", "give sample_rate_hz"),
        ("Q,w.npy,1,fast", "sample_rate_hz is 'fast'"),
        ("P,w.npy,1,2e6", "another rate"),
        ("P,w.npy,0,1e6", "very same samples"),
        (",w.npy,1,1e6", "has no path"),
        ("Q,nan.npy,,1e6", "sample 20 of nan.npy is NaN"),
        ("Q,pickled.npy,,1e6", "not a whole array of numbers"),
    ],
)
def test_a_bad_row_is_named(recording, row, complaint):
    with pytest.raises(BadInput, match=f"manifest.csv, line 3: .*{complaint}"):
        recording("path,file,row,sample_rate_hz", "P,w.npy,0,1e6", row)
