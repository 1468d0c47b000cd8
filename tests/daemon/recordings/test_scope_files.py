import json

import numpy as np
import pytest
from click.testing import CliRunner

from toneburst.daemon.cli.main import main
from toneburst.daemon.recordings.files import read_channels
from toneburst.daemon.recordings.opening import open_recording
from toneburst.models.errors import BadInput


def inspect(*arguments):
    return CliRunner().invoke(main, ["inspect", *map(str, arguments)], catch_exceptions=False)


def isf(codes):
    block = np.array(codes, ">i2").tobytes()
    return (
        f':WFMP:BYT_N 2;BN_F RI;BYT_O MSB;WFI "Ch1, DC; x";NR_P {len(codes)};PT_F Y;XUN "s";'
        f'XIN 1E-6;XZE 0.5E-6;PT_O 2;YUN "V";YMU 0.5;YOF 10;YZE 1;:CURV #3{len(block):03d}'
    ).encode() + block


def test_inspect_agrees_with_real_scope_files(shared):
    folder = shared / "tektronix"
    for name, expected in json.loads((folder / "expected.json").read_text()).items():
        done = inspect(folder / name, "--json")
        if expected == "refuse":
            assert done.exit_code == 2
            assert name in done.stderr
            assert "not volts over time" in done.stderr
        else:
            found = json.loads(done.stdout)["channels"][0]
            assert {key: found[key] for key in expected} == pytest.approx(expected, rel=1e-6), name


def test_the_same_record_reads_alike_in_every_format(shared):
    def volts(*names):
        return [it.volts for name in names for it in read_channels(shared / "tektronix" / name)]

    np.testing.assert_allclose(
        volts("RTC.csv"), volts("tek0000CH1.isf", "tek0000CH2.isf"), atol=1e-9
    )
    np.testing.assert_allclose(
        volts("analog_waveform.csv"), volts("analog_waveform.wfm"), atol=1e-9
    )


def test_peak_detected_pairs_can_be_inspected_but_not_replayed(shared):
    low, high = read_channels(shared / "tektronix" / "data1.isf")
    assert (low.volts.shape, low.sample_rate_hz) == ((1, 5000), 5e5)
    assert (low.volts <= high.volts).all()
    with pytest.raises(BadInput, match="min/max pairs"):
        open_recording(shared / "tektronix" / "data1.isf")


def test_isf_scaling_by_hand(tmp_path):
    (tmp_path / "a.isf").write_bytes(isf([10, 12, -10]) + b"\n" + isf([0, 0, 0]))
    first, second = read_channels(tmp_path / "a.isf")
    assert first.volts.tolist() == [[1, 2, -9]]
    assert second.volts.tolist() == [[-4, -4, -4]]
    assert (first.sample_rate_hz, first.t0_s) == pytest.approx((1e6, -1.5e-6))


def test_a_scope_file_is_timed_from_the_trigger_unless_its_row_says_otherwise(tmp_path):
    (tmp_path / "a.isf").write_bytes(isf(range(20)))
    (tmp_path / "manifest.csv").write_text("path,file,t0_s\nown,a.isf,\ngiven,a.isf,4e-6")
    own, given = open_recording(tmp_path).scans[0].traces
    assert (own.timed_from_trigger, own.time.t0_s) == (True, pytest.approx(-1.5e-6))
    assert (given.timed_from_trigger, given.time.t0_s) == (False, 4e-6)


@pytest.mark.parametrize("name", ["DPO4000B.isf", "TDS2000.csv", "RTC.csv", "analog_waveform.wfm"])
def test_half_a_file_is_refused(shared, tmp_path, name):
    whole = (shared / "tektronix" / name).read_bytes()
    (tmp_path / name).write_bytes(whole[: len(whole) // 2])
    with pytest.raises(BadInput, match=name):
        read_channels(tmp_path / name)


def test_a_folder_is_drafted_in_natural_order_and_never_averaged(tmp_path):
    for number in (10, 2, 1):
        (tmp_path / f"tek{number}.isf").write_bytes(isf(range(20)))
    (scan,) = open_recording(tmp_path).scans
    assert [(it.target.path, it.shots) for it in scan.traces] == [
        ("tek1", 1),
        ("tek2", 1),
        ("tek10", 1),
    ]

    draft = inspect(tmp_path).stdout
    assert not (tmp_path / "manifest.csv").exists()
    assert inspect(tmp_path, "--write").exit_code == 0
    assert (tmp_path / "manifest.csv").read_text() == draft
    assert inspect(tmp_path, "--write").exit_code == 2
    (again,) = open_recording(tmp_path).scans
    assert [it.target for it in again.traces] == [it.target for it in scan.traces]
