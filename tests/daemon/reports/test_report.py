import json
import re
from contextlib import closing

import numpy as np
import pytest
from click.testing import CliRunner

from toneburst.daemon.cli.main import main
from toneburst.daemon.monitoring.blind_stretches import as_measures
from toneburst.daemon.pipeline.closing import close_scan
from toneburst.daemon.records import (
    Concern,
    Conclusion,
    Findings,
    Indication,
    Provenance,
    Quality,
    Step,
    Target,
    Verdict,
    Waveform,
)
from toneburst.daemon.reports.history import trends
from toneburst.daemon.store.writer import Store
from toneburst.models.signal.timebase import TimeBase

HOSTILE = "<script>alert(1)</script>"
TIME = TimeBase(sample_rate_hz=1e6, samples=16)
STATION = {
    "name": HOSTILE,
    "kind": "generic",
    "acquisition": {"sample_rate_hz": 1e6, "samples": 16},
}
DAYS = {"2026-03-01": "healthy", "2026-03-02": "damaged", "2026-03-03": "inconclusive"}


def add_scan(store, series, source, day, condition):
    origin = Provenance(
        source=source,
        station=STATION,
        instruments={"scope": "SCOPE,1"},
        model_sha256="abc123",
        software_version="0",
        recorded_at=day,
    )
    steps = [Step(targets=(Target(path=it),), time=TIME, shots=1) for it in (HOSTILE, "P2")]
    scan = store.begin_scan(store.series(series, source), origin, steps)
    flat = Waveform(target=Target(path=HOSTILE), time=TIME, quality=Quality(), volts=np.zeros(16))
    store.add_waveforms(scan, 0, [flat])
    damaged = condition == "damaged"
    found = (Indication(label="weld", x_mm=7), Indication(x_mm=12.34, y_mm=5, note=HOSTILE))
    measures = {"thickness_mm": 2 - scan / 10, "attenuation_db_per_m": 0.25}
    measures |= as_measures([(-1.5, -1.25), (2, 2 + scan / 10)], "m")
    conclusion = Conclusion(
        findings=Findings(condition=condition, indications=found * damaged, measures=measures),
        verdicts=(Verdict(path=HOSTILE, label="unknown", reason="no signal"),),
        concerns=(Concern(category="damage", key="indication", message=HOSTILE),) * damaged,
    )
    close_scan(store, scan, conclusion)


def store_history(folder, source):
    with closing(Store(folder)) as store:
        for day, condition in DAYS.items():
            add_scan(store, HOSTILE, source, day, condition)
    return folder


def report(folder, *options):
    return CliRunner().invoke(main, ["report", "--data", str(folder), "--json", *map(str, options)])


def html_of(folder, *options):
    file = json.loads(report(folder, *options).stdout)["report"]
    return (folder / file).read_text()


@pytest.mark.parametrize("source", ["measured", "simulated", "replayed"])
def test_only_measured_data_goes_unmarked(tmp_path, source):
    marking = re.findall(
        r"<thead><tr><td><div[^>]*>(\w+) DATA", html_of(store_history(tmp_path, source))
    )
    assert marking == ([] if source == "measured" else [source.upper()])


def test_a_scans_report_is_complete_self_contained_and_keeps_text_as_text(tmp_path):
    html = html_of(store_history(tmp_path, "measured"), "--scan", 2)
    for wanted in (
        "Damaged",
        "x (mm)",
        "12.3",
        "No signal (1)",
        "Not measured (1)",
        "SCOPE,1",
        "abc123",
        "<dt>Attenuation</dt><dd>0.25 dB/m",
        "<dt>Not covered</dt><dd>-1.500 to -1.250 m, 2.000 to 2.200 m<",
    ):
        assert wanted in html
    assert "no damage" not in html.lower()
    assert re.findall(r'class="flagged"><td>(\d)', html) == ["2"]
    assert "<script" not in html
    assert all(it.startswith("data:") for it in re.findall(r'(?:src|href)="([^"]*)', html))


def test_a_period_that_ends_in_doubt_still_shows_its_damage(tmp_path):
    html = html_of(
        store_history(tmp_path, "measured"), "--from", "2026-03-02", "--to", "2026-03-03"
    )
    assert "2 scans" in html
    assert "inconclusive, damage alarm standing" in html
    assert "12.3" in html
    assert "Trends over the period" in html


@pytest.mark.parametrize(
    ("series", "source", "alarm"),
    [(f"{HOSTILE}/corner", "measured", True), (HOSTILE, "simulated", False)],
)
def test_a_healthy_part_does_not_hide_the_structures_alarm(tmp_path, series, source, alarm):
    with closing(Store(store_history(tmp_path, "measured"))) as store:
        add_scan(store, series, source, "2026-03-04", "healthy")
    html = html_of(tmp_path)
    assert "<strong>Healthy" in html
    assert ("damage alarm standing" in html, "<td>Standing" in html) == (alarm, alarm)


def test_a_report_has_no_alarm_from_after_its_scan(tmp_path):
    with closing(Store(store_history(tmp_path, "measured"))) as store:
        # The next scan may otherwise raise its alarm within the same millisecond.
        store.rows("UPDATE scans SET finished_at = '2000-01-01T00:00:00+00:00' WHERE id = 1")
    assert "<td>Standing" not in html_of(tmp_path, "--scan", 1)
    assert "<td>Standing" in html_of(tmp_path, "--scan", 2)


def test_the_damage_index_is_drawn_with_its_threshold():
    lines = [
        {"id": 1, "temperature_c": 20, "measures": {"index": 0.1, "blind_1_to_m": 1}},
        {"id": 2, "temperature_c": 25, "measures": {"index": 0.2, "threshold": 0.9}},
        {"id": 3, "temperature_c": None, "measures": {"blind_1_to_m": 2}},
    ]
    index, temperature = trends(lines)
    assert (index.thresholds, temperature.thresholds) == ([None, 0.9], [None, None])
    assert index.plot_range[1] > 0.9


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        (["--scan", 9], "no scan 9"),
        (["--to", "2020-01-01"], "widen"),
        (["--out", __file__], "exists"),
    ],
)
def test_refusals(tmp_path, options, complaint):
    done = report(store_history(tmp_path, "measured"), *options)
    assert done.exit_code == 2
    assert complaint in done.stderr
