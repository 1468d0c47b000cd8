"""docs/quickstart.md, run as it is written but with the shortest training."""

import csv
import re
import shlex
from pathlib import Path

import numpy as np
import pytest
import yaml
from plates import command, thinning

from helpers import ROOT, station_of
from toneburst.daemon import kinds
from toneburst.models.errors import BadInput
from toneburst.models.specimens.plate import PlateSpecimen
from toneburst.models.specimens.plate_truth import PlateTruth

PAGE = (ROOT / "docs" / "quickstart.md").read_text()
PRE_TRIGGER_S = 40e-6


def blocks(language):
    return "".join(re.findall(rf"```{language}\n(.*?)```", PAGE, re.DOTALL))


def write_scope_files(folder, station):
    """Every eighth as text, the others binary."""
    plate, time, rng = station.plate, station.acquisition.time, np.random.default_rng(1)
    launched = time.model_copy(
        update={"t0_s": -PRE_TRIGGER_S - station.acquisition.trigger.delay_s}
    )
    truth = PlateTruth(damages=[thinning(35, -20, 60, 0.2)])
    specimen = PlateSpecimen(plate.material, plate.thickness_mm, plate.size_mm, truth, launched)
    step_s = 1 / time.sample_rate_hz
    folder.mkdir()
    for number, (path, ends_mm) in enumerate(station.paths.items()):
        volts = specimen.trace(*ends_mm, rng) + rng.normal(0, 0.006, time.samples)
        if number % 8:
            curve = np.round(volts / 1e-4).astype(">i2").tobytes()
            header = (
                f":WFMPRE:BYT_NR 2;BIT_NR 16;ENCDG BIN;BN_FMT RI;BYT_OR MSB;NR_PT {time.samples};"
                f'PT_FMT Y;XUNIT "s";XINCR {step_s};XZERO {-PRE_TRIGGER_S};PT_OFF 0;YUNIT "V";'
                f"YMULT 1E-4;YOFF 0;YZERO 0;:CURVE #8{len(curve):08}"
            )
            (folder / f"{path}.isf").write_bytes(header.encode() + curve)
        else:
            header = f"Model,MDO3024\nSample Interval,{step_s}\nRecord Length,{time.samples}\n"
            rows = np.c_[step_s * np.arange(time.samples) - PRE_TRIGGER_S, volts]
            file = folder / f"{path}.csv"
            np.savetxt(file, rows, "%.6e", ",", header=header + "TIME,CH1", comments="")


def test_a_folder_of_scope_files_from_a_steel_plate_becomes_a_report(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    values = yaml.safe_load(blocks("yaml"))
    write_scope_files(Path("scope"), station_of(values))
    with pytest.raises(BadInput, match="toneburst train"):
        kinds.analysis_for(station_of(values))

    printed = {}
    for line in blocks("sh").splitlines():
        _, name, *arguments = shlex.split(line)
        if name == "train":
            arguments += ["--set", "plates=10", "--set", "epochs=2", "--seed", 3]
        printed[name] = command(name, *arguments)
        if name == "init":
            Path("steel/station.yaml").write_text(blocks("yaml"))

    for section, proposed in yaml.safe_load(printed["dispersion"]).items():
        assert proposed.items() <= values[section].items()
    assert Path("curves.png").stat().st_size > 10_000
    assert blocks("text").splitlines()[0] in printed["replay"]
    assert "is thinner by" in Path("results/reports/scan-1.html").read_text()
    (found,) = csv.DictReader(Path("tables/indications.csv").read_text().splitlines())
    figures = [float(found[name]) for name in ("x_mm", "y_mm", "diameter_mm", "depth_mm")]
    assert figures == pytest.approx([35, -20, 60, 0.2], rel=0.1)
