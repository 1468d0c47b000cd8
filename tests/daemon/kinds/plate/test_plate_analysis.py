import math

import numpy as np
import pytest
from plates import scan_of, thinning

from helpers import small_plate, station_of, station_values
from toneburst.daemon import kinds
from toneburst.daemon.kinds.plate.conclusion import conclusion_of
from toneburst.daemon.recordings.examples import labelled_scans
from toneburst.daemon.records import Comparison, Quality, Step, Target
from toneburst.models.errors import BadInput
from toneburst.models.networks.scores import score

STATION = station_of(station_values())
SMALL = station_of(small_plate(8))


@pytest.fixture(scope="module")
def analysis():
    return kinds.analysis_for(STATION)


@pytest.fixture(scope="module")
def small():
    return kinds.analysis_for(SMALL)


@pytest.fixture(scope="module")
def pristine():
    return scan_of(STATION, temperature_c=38)[0]


def assert_sized(found, truth, within_mm=3):
    assert math.dist((found.x_mm, found.y_mm), (truth.x_mm, truth.y_mm)) < within_mm
    assert found.diameter_mm == pytest.approx(truth.diameter_mm, rel=0.15)
    assert found.depth_mm == pytest.approx(truth.depth_mm, rel=0.25)


def value_at(drawn, x_mm, y_mm):
    row, column = (
        round(np.interp(place, ends, (0, count - 1)))
        for place, ends, count in zip(
            (y_mm, x_mm), (drawn.y_mm, drawn.x_mm), drawn.values.shape, strict=True
        )
    )
    return drawn.values[row, column]


def test_the_reference_plates_are_labelled_and_sized(analysis, shared):
    paper = thinning(0, 80, 40, 0.05)
    known = {
        "paper-train": [paper],
        "paper-test": [paper],
        "deep": [thinning(-55, -30, 50, 0.15)],
        "thick-cold": [thinning(62, -48, 32, 0.07)],
        "pristine-warm": [],
    }
    truths, answers = [], []
    for name, damages in known.items():
        (scan,) = labelled_scans(shared / "plate" / name)
        conclusion = analysis.conclude(scan.waveforms, None)
        assert conclusion.findings.condition == ("damaged" if damages else "healthy")
        for found, truth in zip(conclusion.findings.indications, damages, strict=True):
            assert_sized(found, truth)
        truths += scan.labels
        answers += [verdict.label for verdict in conclusion.verdicts]
    scores = score(truths, answers)
    assert scores.accuracy >= 0.978
    assert scores.recall["damaged"] >= 0.95


def test_two_damages_are_sized_from_a_third_of_the_paths_in_any_order(analysis):
    damages = [thinning(70, -40, 36, 0.14), thinning(-60, 50, 40, 0.05)]
    waveforms, _ = scan_of(STATION, *damages, every=3, temperature_c=4)
    forwards, backwards = (analysis.conclude(it, None) for it in (waveforms, waveforms[::-1]))
    for found, truth in zip(forwards.findings.indications, damages, strict=True):
        assert_sized(found, truth)
    assert forwards.findings == backwards.findings
    assert forwards.verdicts == backwards.verdicts[::-1]
    loss = forwards.maps["wall_loss_mm"]
    assert value_at(loss, 70, -40) == pytest.approx(0.14, rel=0.25)
    assert value_at(loss, -40, -70) == 0


def test_an_irregular_sloping_patch_is_one_indication(analysis):
    patch = thinning(-30, 55, 34, 0.09, slope=0.35, irregularity=0.18, outline_seed=4)
    (found,) = analysis.conclude(scan_of(STATION, patch)[0], None).findings.indications
    assert_sized(found, patch, within_mm=4)
    assert found.note is None


def test_half_the_wall_is_found_and_its_depth_is_called_a_lower_bound(small):
    waveforms, _ = scan_of(SMALL, thinning(40, 20, 40, 0.9))
    (found,) = small.conclude(waveforms, None).findings.indications
    assert math.dist((found.x_mm, found.y_mm), (40, 20)) < 3
    assert 0.05 < found.depth_mm < 0.9
    assert "lower bound" in found.note


@pytest.mark.parametrize(
    "damage",
    [
        thinning(0, 40, 30, 0.18, slope=0.1, irregularity=0.25, outline_seed=5),
        thinning(20, -30, 10, 0.1),
        thinning(30, 10, 6, 1.79),
    ],
)
def test_a_loss_that_looks_like_a_hole_is_no_shallower_than_stated(analysis, damage):
    (found,) = analysis.conclude(scan_of(STATION, damage)[0], None).findings.indications
    assert "lower bound" in found.note
    assert 0 < found.depth_mm <= damage.depth_mm


def test_a_patch_under_most_of_the_paths_is_sized(small):
    patch = thinning(20, 0, 160, 0.06)
    (found,) = small.conclude(scan_of(SMALL, patch)[0], None).findings.indications
    assert_sized(found, patch)


def test_a_patch_so_wide_that_no_calibration_fits_is_still_damage(analysis):
    patch = thinning(20, 15, 180, 0.12)
    waveforms, _ = scan_of(STATION, patch, every=2)
    assert not analysis.calibrate(waveforms).fits
    (found,) = analysis.conclude(waveforms, None).findings.indications
    assert_sized(found, patch)


@pytest.mark.parametrize(
    ("middle_mm", "slope", "condition"),
    [(1.8, 1e-4, "healthy"), (1.764, 1e-4, "damaged"), (1.8, 4.5e-4, "damaged")],
)
def test_a_taper_is_no_patch_and_is_judged_at_its_thin_side(small, middle_mm, slope, condition):
    by_middle = {}
    for path, (laser_mm, probe_mm) in SMALL.paths.items():
        by_middle.setdefault((laser_mm[0] + probe_mm[0]) / 2, []).append(path)
    waveforms = []
    for x_mm, paths in by_middle.items():
        waveforms += scan_of(SMALL, only=paths, thickness_mm=middle_mm + slope * x_mm)[0]
    findings = small.conclude(waveforms, None).findings
    assert (findings.condition, findings.indications) == (condition, ())
    assert findings.measures["thin_side_mm"] == pytest.approx(middle_mm - 160 * slope, abs=0.003)


@pytest.mark.parametrize(("thermometer", "condition"), [(False, "inconclusive"), (True, "damaged")])
def test_warmth_does_not_hide_a_uniform_loss(small, thermometer, condition):
    waveforms, _ = scan_of(SMALL, thickness_mm=1.75, temperature_c=40, thermometer=thermometer)
    assert small.conclude(waveforms, None).findings.condition == condition


@pytest.fixture(scope="module")
def sound(analysis, pristine):
    return analysis.conclude(pristine, None)


@pytest.mark.parametrize(("kind", "at_mm"), [("patch", (-140, 145)), ("hole", (0, 0))])
def test_what_a_healthy_scan_rules_out_is_found_where_it_sees_least(analysis, sound, kind, at_mm):
    least = sound.findings.measures
    assert value_at(sound.maps["coverage_paths"], *at_mm) > 1
    depth_mm = least.get(f"detectable_{kind}_depth_mm", 1.78)
    damage = thinning(*at_mm, least[f"detectable_{kind}_diameter_mm"], depth_mm)
    assert analysis.conclude(scan_of(STATION, damage)[0], None).findings.condition == "damaged"


def test_fewer_paths_rule_out_less(analysis, sound):
    fewer, fewest = (
        analysis.conclude(scan_of(it)[0], None).findings
        for it in (SMALL, station_of(small_plate(5)))
    )
    least = sound.findings.measures
    assert 0.05 < least["detectable_patch_depth_mm"] < 0.075
    assert fewer.measures["detectable_patch_depth_mm"] > 0.09
    assert least["detectable_hole_diameter_mm"] < 20 < fewer.measures["detectable_hole_diameter_mm"]
    assert fewer.measures["detectable_patch_diameter_mm"] > 20
    assert fewest.condition == "inconclusive"
    assert "add positions" in fewest.reasons[0]


@pytest.mark.parametrize("thickness_mm", [0.9, 1.5, 1.6, 1.71, 1.9, 2.2, 3.0])
def test_a_plate_of_another_thickness_is_never_healthy(small, thickness_mm):
    findings = small.conclude(scan_of(SMALL, thickness_mm=thickness_mm)[0], None).findings
    assert findings.condition != "healthy"
    if 1.7 < thickness_mm < 2:
        assert (findings.condition, findings.indications) == ("damaged", ())
        assert findings.measures["thickness_mm"] == pytest.approx(thickness_mm, rel=0.003)


def test_a_noisy_scan_is_not_healthy(small):
    findings = small.conclude(scan_of(SMALL, noise_v=0.4)[0], None).findings
    assert (findings.condition, findings.indications) == ("inconclusive", ())
    assert any("scatter too much" in reason for reason in findings.reasons)


def test_damage_found_in_a_noisy_scan_may_not_be_all(small):
    waveforms, _ = scan_of(SMALL, thinning(40, 20, 40, 0.2), noise_v=0.15)
    findings = small.conclude(waveforms, None).findings
    assert findings.condition == "damaged"
    assert any("may be wider or deeper" in reason for reason in findings.reasons)


def test_paths_of_one_length_give_no_thickness(small):
    lengths_mm = {name: math.dist(*ends) for name, ends in SMALL.paths.items()}
    alike = [name for name, it in lengths_mm.items() if it < min(lengths_mm.values()) + 2]
    findings = small.conclude(scan_of(SMALL, only=alike)[0], None).findings
    assert "too alike in length" in findings.reasons[-1]
    assert "thickness_mm" not in findings.measures


def test_a_damaged_path_without_an_indication_is_not_healthy(pristine, sound):
    first, *others = sound.verdicts
    verdicts = [first.model_copy(update={"label": "damaged"}), *others]
    findings = conclusion_of(STATION, pristine, verdicts, None, (), {}).findings
    assert findings.condition == "inconclusive"
    assert "no loss of wall accounts" in findings.reasons[0]


@pytest.mark.parametrize(("thermometer", "thinned_mm"), [(True, 1.786), (False, 1.77)])
def test_thickness_is_held_to_the_baseline_across_temperatures(small, thermometer, thinned_mm):
    warm, _ = scan_of(SMALL, temperature_c=40, thermometer=thermometer)
    baseline = Comparison((), (), (), small.conclude(warm, None).findings.measures)
    for wall_mm, condition in ((1.8, "healthy"), (thinned_mm, "damaged")):
        cold, _ = scan_of(SMALL, temperature_c=0, thermometer=thermometer, thickness_mm=wall_mm)
        findings = small.conclude(cold, baseline).findings
        assert findings.condition == condition
        assert all("from the baseline" in reason for reason in findings.reasons)


def test_a_path_that_nothing_explains_is_never_pristine(analysis, pristine):
    rng, waveforms = np.random.default_rng(0), list(pristine)
    spoilt = {
        40: np.zeros(6000),
        141: rng.normal(0, 0.05, 6000),
        242: -waveforms[242].volts,
        343: np.roll(waveforms[343].volts, 400),
    }
    for index, volts in spoilt.items():
        waveforms[index] = waveforms[index].model_copy(update={"volts": volts})
    conclusion = analysis.conclude(waveforms, None)
    for verdicts in (conclusion.verdicts, analysis.judge(waveforms, analysis.calibrate(waveforms))):
        assert all(verdicts[index].label != "pristine" for index in spoilt)
    assert (conclusion.findings.condition, conclusion.findings.indications) == ("inconclusive", ())


def test_where_no_judged_path_passes_the_scan_is_blind(analysis, pristine, sound):
    assert sound.findings.condition == "healthy"
    assert value_at(sound.maps["coverage_paths"], 100, 100) > 5
    for beside_a_line_mm in ((210, 0), (155, 0), (150, 150)):
        assert value_at(sound.maps["coverage_paths"], *beside_a_line_mm) < 0.01
    assert sound.findings.measures["plate_coverage_percent"] < 40

    def far_from_the_corner(waveform):
        return np.max(STATION.paths[waveform.target.path], axis=0).min() < 50

    lost = Quality(fault="no signal")
    partly = analysis.conclude(
        [
            it if far_from_the_corner(it) else it.model_copy(update={"quality": lost})
            for it in pristine
        ],
        None,
    )
    assert partly.findings.condition == "inconclusive"
    assert value_at(partly.maps["coverage_paths"], 100, 100) < 0.01
    assert partly.findings.measures["coverage_percent"] < 90
    assert analysis.conclude([], None).findings.condition == "inconclusive"


@pytest.mark.parametrize(
    ("changes", "complaint"),
    [
        ({"analysis__band_hz": [400e3, 600e3]}, "does not suit this plate"),
        ({"plate__thickness_mm": 1.85}, "`plate.thickness_mm` is 1.85, but the model"),
        ({"plate__material__shear_m_per_s": 3230}, "shear_m_per_s` is 3230.0, but the model"),
    ],
)
def test_the_model_refuses_another_plate(changes, complaint):
    with pytest.raises(BadInput, match=complaint):
        kinds.analysis_for(station_of(small_plate(**changes)))


def test_the_model_refuses_paths_of_another_length(analysis):
    short = Target(path="short", tx_mm=(0, -60), rx_mm=(0, 60))
    with pytest.raises(ValueError, match="120 mm long, but the model is made for 320 to 425"):
        analysis.check(Step(targets=(short,), time=STATION.acquisition.time, shots=1))
