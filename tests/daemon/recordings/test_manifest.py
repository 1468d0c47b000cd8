import csv
import io
from datetime import datetime

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from toneburst.daemon.recordings.cells import guarded, unguarded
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


CLEAN = [
    ["scan", "path", "file", "row", "sample_rate_hz", "t0_s", "time", "temperature_c", "label"],
    [
        "1",
        "Süd",
        "sub/w.npy",
        "0",
        "2000000",
        "-1.5e-05",
        "2026-03-04T14:30:00",
        "21.125",
        "pipe_end",
    ],
    ["2", "Süd", "sub/w.npy", "1", "2000000", "0.0", "2026-03-14T09:05:00", "-3.5", "weld"],
]


def opened_as(folder, text, name="manifest.csv", encoding="utf-8"):
    (folder / "sub").mkdir(exist_ok=True)
    np.save(folder / "sub" / "w.npy", TRACES)
    (folder / name).write_bytes(text.encode(encoding))
    try:
        unplaced = {"traces": {"__all__": {"place"}}}
        return [scan.model_dump(exclude=unplaced) for scan in open_recording(folder).scans]
    finally:
        (folder / name).unlink()


def as_text(rows, **dialect):
    csv.writer(text := io.StringIO(), **dialect).writerows(rows)
    return text.getvalue()


@given(
    delimiter=st.sampled_from(",;\t"),
    decimal=st.sampled_from(".,"),
    dates=st.sampled_from(
        ["%d.%m.%Y %H:%M", "%d/%m/%y %H:%M", "%m/%d/%Y %I:%M %p", "%d-%b-%y %H:%M"]
    ),
    case=st.sampled_from([str.upper, str.title, lambda it: it.replace("_", " ")]),
    title=st.sampled_from([[], [["Trial 4, north tank"], []], [["sep=;"]]]),
    name=st.sampled_from(["manifest.csv", "Manifest.CSV", "manifest.csv.txt"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig"]),
    grouping=st.booleans(),
)
def test_a_manifest_from_excel_is_the_same_recording(
    tmp_path_factory, delimiter, decimal, dates, case, title, name, encoding, grouping
):
    rows = [*title, [*map(case, CLEAN[0]), "Notes", ""]]
    for scan, path, _, row, rate, t0, time, temperature, label in CLEAN[1:]:
        rate = f"{int(rate):_}".replace("_", ".,"[decimal == "."] * grouping)
        t0, temperature = t0.replace(".", decimal), temperature.replace(".", decimal)
        time = datetime.fromisoformat(time).strftime(dates)
        rows += [
            [scan, path, r"Sub\W.npy", row, rate, t0, time, temperature, case(label), "a; b"],
            [""] * 9,
        ]
    folder = tmp_path_factory.mktemp("excel")
    resaved = opened_as(folder, as_text(rows, delimiter=delimiter), name, encoding)
    assert resaved == opened_as(folder, as_text(CLEAN))


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("path;file;row;sample_rate_hz\nP;sub/w.npy;0;195.000", "line 2: .*195000 or 195.0000"),
        ("path,file,time\nP,sub/w.npy,01/02/2026", "line 2: .*first or second"),
        ("path,file,temp\nP,sub/w.npy,3", "did you mean `temperature_c`"),
        ("path,file,sample rate (MHz)\nP,sub/w.npy,3", "did you mean `sample_rate_hz`"),
        ("path,file\nP,C:\\data\\w.npy", "on a Windows drive"),
        ('path,file,notes\nP,sub/w.npy,"six inch\nQ,sub/w.npy,\n', "line 2: a quotation mark"),
        (
            "path,file,row,sample_rate_hz,t0_s\nP,sub/w.npy,0,1e6,-2e-5\nQ,sub/w.npy,1,1e6,",
            "line 3: has no t0_s",
        ),
        (
            "path,file,row,sample_rate_hz,channel\nP,sub/w.npy,0,1e6,1\nP,sub/w.npy,0,1e6,2",
            "line 3: .*very same samples as .*line 2",
        ),
        ("path,file\nS\u00fcd,sub/w.npy", "save it as UTF-8"),
    ],
)
def test_doubt_is_named(tmp_path, text, complaint):
    with pytest.raises(BadInput, match=complaint):
        opened_as(tmp_path, text, encoding="cp1252")


@settings(max_examples=100)
@given(
    st.integers(0, 2), st.integers(0, 8), st.text(max_size=6) | st.text('019,.-e/"\n;', max_size=9)
)
def test_any_cell_gives_every_scan_or_a_message(tmp_path_factory, row, column, typed):
    rows = [list(it) for it in CLEAN]
    rows[row][column] = typed
    try:
        scans = opened_as(tmp_path_factory.mktemp("cell"), as_text(rows))
    except BadInput as error:
        assert "manifest.csv" in str(error)
    else:
        assert sum(trace["shots"] for scan in scans for trace in scan["traces"]) == 2


@given(st.text("'=+-@\t a1"))
def test_text_survives_being_guarded(text):
    assert not guarded(text).lstrip().startswith(("=", "+", "-", "@"))
    assert unguarded(guarded(text)) == text
