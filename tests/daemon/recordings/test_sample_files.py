"""Every format of samples: as people save it, and damaged."""

import struct
import zlib

import h5py
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.io import savemat

from toneburst.daemon.recordings.contents import describe
from toneburst.daemon.recordings.files import read_channels
from toneburst.daemon.recordings.opening import open_recording
from toneburst.daemon.recordings.shots import load_shots
from toneburst.models.errors import BadInput

RATE_HZ, T0_S = 2e7, -1.2345e-6
TIMES_S = T0_S + np.arange(300) / RATE_HZ
VOLTS = np.round(np.sin(np.arange(300) / 3), 2)
ROWS = [f"{time_s:.6e},{volts:.2f}\n" for time_s, volts in zip(TIMES_S, VOLTS, strict=True)]
SETTINGS = ["Record Length,300", "Sample Interval,5.00E-08", "Vertical Units,V"]


def above(rows=ROWS):
    return "\n".join(["Model,MSO64", *SETTINGS, "", "TIME,CH1", "".join(rows)])


def beside(rows=ROWS):
    return "".join(f"{SETTINGS[at] if at < 3 else ','},,{row}" for at, row in enumerate(rows))


def write_isf(file):
    block = np.round(VOLTS * 100).astype(">i2").tobytes()
    preamble = f":WFMP:BYT_N 2;BN_F RI;BYT_O MSB;NR_P 300;XIN 5E-8;XZE {T0_S};YMU 0.01;YOF 0;YZE 0"
    file.write_bytes(f"{preamble};:CURV #3600".encode() + block)


def write_hdf5(file):
    with h5py.File(file, "w", libver="latest") as root:
        root.create_dataset("run/probe", data=VOLTS, fletcher32=True).attrs["t0"] = T0_S
        root.attrs["Sample rate"] = RATE_HZ


def write_mat73(file):
    with h5py.File(file, "w", userblock_size=512, libver="latest") as root:
        root["t"], root["x"] = TIMES_S[None], VOLTS[None]
        root["title"] = np.full((40, 1), 65, "u2")
        root["title"].attrs["MATLAB_class"] = np.bytes_("char")


WRITERS = {
    "a.isf": write_isf,
    "above.csv": lambda file: file.write_text(above()),
    "beside.csv": lambda file: file.write_text(beside()),
    "a.txt": lambda file: file.write_text("".join(ROWS)),
    "a.h5": write_hdf5,
    "v73.mat": write_mat73,
    "v6.mat": lambda file: savemat(file, {"Fs": RATE_HZ, "t0": T0_S, "x": VOLTS, "by": "me"}),
    "v7.mat": lambda file: savemat(
        file, {"s": {"time_us": TIMES_S * 1e6, "x": VOLTS}}, do_compression=True
    ),
    "table.mat": lambda file: savemat(file, {"data": np.c_[TIMES_S, VOLTS]}),
}


def assert_is_the_trace(file, t0_within_s=1e-12):
    (scan,) = open_recording(file).scans
    (trace,) = scan.traces
    np.testing.assert_allclose(load_shots(trace.shots_at), [VOLTS], atol=1e-6)
    assert trace.time.sample_rate_hz == pytest.approx(RATE_HZ)
    assert trace.time.t0_s == pytest.approx(T0_S, abs=t0_within_s)


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_gives_the_same_trace(tmp_path, name):
    WRITERS[name](tmp_path / name)
    assert_is_the_trace(tmp_path / name)


def resaved(text, delimiter, decimal, quoted):
    quote = '"' if quoted or delimiter == decimal else ""
    return "".join(
        delimiter.join(f"{quote}{it.replace('.', decimal)}{quote}" for it in line.split(","))
        + "\r\n"
        for line in text.splitlines()
    )


@given(
    st.sampled_from(",;\t"),
    st.sampled_from(".,"),
    st.booleans(),
    st.sampled_from([above, beside]),
    st.booleans(),
)
def test_a_scope_file_survives_excel(tmp_path_factory, delimiter, decimal, quoted, form, rounded):
    rows = [f"{time_s:.2E},{volts:g}\n" for time_s, volts in zip(TIMES_S, VOLTS, strict=True)]
    file = tmp_path_factory.mktemp("excel") / "TEK0001.CSV"
    file.write_bytes(
        resaved(form(rows if rounded else ROWS), delimiter, decimal, quoted).encode("utf-8-sig")
    )
    assert_is_the_trace(file, t0_within_s=0.1 / RATE_HZ)


@given(
    st.sampled_from([",", ";", "\t", "   "]),
    st.sampled_from(".,"),
    st.sampled_from(
        [
            ("", 1, 1),
            ("Trial 4\n\nt,u\n", 1, 1),
            ("Time (µs),A (mV)\n", 1e6, 1e3),
            ("Time,A\n(ms),(V)\n", 1e3, 1),
        ]
    ),
)
def test_two_columns_in_any_dialect(tmp_path_factory, delimiter, decimal, heading):
    text, per_s, per_v = heading
    text += "".join(
        f"{t * per_s:.9g},{v * per_v:.2f}\n" for t, v in zip(TIMES_S, VOLTS, strict=True)
    )
    file = tmp_path_factory.mktemp("text") / "trace.txt"
    file.write_bytes(resaved(text, delimiter, decimal, quoted=False).encode())
    assert_is_the_trace(file)


@pytest.mark.parametrize("text", ["{v:.2f}", "{comma}", "{n} {v}", "{us},{v}"])
def test_without_seconds_there_is_no_time_base(tmp_path, text):
    lines = [
        text.format(v=v, comma=f"{v:.2f}".replace(".", ","), n=n, us=n / 20)
        for n, v in enumerate(VOLTS)
    ]
    (tmp_path / "a.txt").write_text("\n".join(lines))
    with pytest.raises(BadInput, match="give sample_rate_hz"):
        open_recording(tmp_path)
    (tmp_path / "manifest.csv").write_text(f"path,file,sample_rate_hz,t0_s\nP,a.txt,2e7,{T0_S}")
    assert_is_the_trace(tmp_path)


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("".join(ROWS[:100] + ROWS[101:]), "sample 100 .* rows are missing"),
        ("".join(ROWS[:100] + ROWS[100::2]), "rates are mixed"),
        ("".join(ROWS)[:-8], "line 300.*cut short"),
        ("".join(ROWS).replace(",0.33", ",NaN", 1), "sample 1 .* is NaN"),
        ("".join(ROWS).replace(",0.33", ",", 1), "line 2"),
        ("t,v\n#DIV/0!,0.5\n" + "".join(ROWS), "neither a heading nor a row"),
        ("".join(ROWS).replace("\n", " mV\n"), "line 1"),
        ("512,498\n" * 20, "one number or two"),
        ("t,A (µV)\n" + "".join(ROWS), "save it as UTF-8"),
        (above(ROWS[:-1]), "299 of 300 samples"),
        (above([*ROWS[:50], *ROWS[51:], ROWS[-1]]), "do not rise evenly"),
    ],
    ids=lambda it: it[:20],
)
def test_what_is_wrong_with_a_text_file_is_named(tmp_path, text, complaint):
    (tmp_path / "a.csv").write_text(text, encoding="cp1252")
    with pytest.raises(BadInput, match=complaint):
        open_recording(tmp_path / "a.csv")


def test_a_matrix_must_say_which_way_its_traces_run(tmp_path):
    traces = np.arange(1, 21) * VOLTS[:, None]
    savemat(tmp_path / "a.mat", {"x": traces, "fs": RATE_HZ})
    with pytest.raises(BadInput, match="its rows or its columns"):
        open_recording(tmp_path / "a.mat")
    (tmp_path / "manifest.csv").write_text(describe(tmp_path).about["manifest"])
    savemat(tmp_path / "b.mat", {"x": traces, "t": TIMES_S})
    for path in tmp_path, tmp_path / "b.mat":
        found = [load_shots(it.shots_at)[0] for it in open_recording(path).scans[0].traces]
        np.testing.assert_allclose(found, traces.T, rtol=1e-6)


def test_a_size_that_a_file_only_claims_is_refused(tmp_path):
    with h5py.File(tmp_path / "huge.h5", "w") as root:
        root.create_dataset("x", (10**11,), "f8", chunks=(1000,))
    with h5py.File(tmp_path / "unwritten.h5", "w") as root:
        root.create_dataset("x", (2000,), "f8", chunks=(1000,))[:1000] = 1
    packed = zlib.compress(struct.pack("<II", 14, 4 * 10**9))
    (tmp_path / "a.mat").write_bytes(
        b"IM".rjust(128) + struct.pack("<II", 15, len(packed)) + packed
    )
    (tmp_path / "a.isf").write_bytes(b":CURV #9999999999abc")
    with (tmp_path / "a.npy").open("wb") as file:
        np.lib.format.write_array_header_1_0(
            file, {"descr": "<f4", "fortran_order": False, "shape": (10**12,)}
        )
    with (tmp_path / "a.csv").open("wb") as file:
        file.truncate(3 * 10**9)
    for file in tmp_path.iterdir():
        with pytest.raises(BadInput, match=r"limit is|cut short|not a whole|not written"):
            read_channels(file)


@pytest.mark.parametrize("name", [*WRITERS, "a.npy", "a.wfm"])
def test_a_damaged_file_gives_numbers_or_a_message(tmp_path, request, name):
    file = tmp_path / name
    if name == "a.wfm":
        whole = (request.getfixturevalue("shared") / "tektronix/analog_waveform.wfm").read_bytes()
    else:
        WRITERS.get(name, lambda it: np.save(it, VOLTS))(file)
        whole = file.read_bytes()

    @settings(max_examples=60)
    @given(st.integers(0, min(len(whole), 3000) - 1), st.binary(max_size=4), st.booleans())
    def damage(at, noise, cut):
        file.write_bytes(whole[:at] if cut else whole[:at] + noise + whole[at + len(noise) :])
        try:
            channels = list(describe(file).channels)
        except BadInput as error:
            assert name in str(error)
            return
        assert all(np.isfinite(it["mean_v"]) and it["samples"] for it in channels)
        # Plain text does not say how long it is, and MAT may be cut between variables.
        if cut and name != "a.txt":
            assert [it["samples"] for it in channels] == [len(VOLTS)]

    damage()
