import math
import random
from dataclasses import replace

import numpy as np
import pytest
from composite import against, array_station, array_volts, array_waveforms, rim_of_mm

from helpers import station_of, station_values
from toneburst.daemon import kinds
from toneburst.daemon.records import Quality
from toneburst.models.errors import BadInput


@pytest.fixture(scope="module")
def analysis():
    return kinds.analysis_for(array_station())


@pytest.fixture(scope="module")
def healthy():
    return array_volts(seed=99)


@pytest.fixture(scope="module")
def conclude(analysis, healthy):
    """Ten degrees from the baseline, unless told otherwise."""

    def concluded(*damages_mm, changed=False, temperature_c=30, **truth):
        volts = array_volts(*damages_mm, temperature_c=temperature_c, **truth)
        return analysis.conclude(array_waveforms(volts), against(healthy, changed))

    return concluded


def error_mm(indication, true_mm):
    return math.dist((indication.x_mm, indication.y_mm), true_mm)


def test_without_a_baseline_nothing_is_judged(analysis, healthy):
    conclusion = analysis.conclude(array_waveforms(healthy), None)
    assert conclusion.findings.condition == "inconclusive"
    assert "toneburst baseline set" in conclusion.findings.reasons[0]
    assert {it.label for it in conclusion.verdicts} == {"unknown"}


@pytest.mark.parametrize("temperature_c", [0, 10, 20, 30, 45])
def test_temperature_is_not_damage(conclude, temperature_c):
    conclusion = conclude(temperature_c=temperature_c)
    assert conclusion.findings.condition == "healthy"
    assert {it.label for it in conclusion.verdicts} == {"pristine"}


@pytest.mark.parametrize("temperature_c", [22, 40])
def test_what_a_healthy_scan_rules_out_is_found_at_the_rim_of_its_coverage(conclude, temperature_c):
    sound = conclude(temperature_c=temperature_c)
    least_mm = sound.findings.measures["detectable_new_damage_mm"]
    assert 3 < least_mm < 10
    assert 40 < sound.findings.measures["plate_coverage_percent"] < 55
    for at_mm in np.random.default_rng(0).choice(rim_of_mm(sound.maps["coverage"]), 4):
        findings = conclude(at_mm, diameter_mm=least_mm, temperature_c=temperature_c).findings
        assert findings.condition == "damaged"


def test_a_noisy_scan_rules_out_only_what_it_would_find(analysis, healthy):
    noise_v = np.random.default_rng(0).normal(0, 0.6 * healthy.std(), healthy.shape)
    sound = analysis.conclude(array_waveforms(array_volts() + noise_v), against(healthy))
    least_mm = sound.findings.measures["detectable_new_damage_mm"]
    assert least_mm > 9
    volts = array_volts(rim_of_mm(sound.maps["coverage"])[0], diameter_mm=least_mm) + noise_v
    findings = analysis.conclude(array_waveforms(volts), against(healthy)).findings
    assert findings.condition == "damaged"


def test_a_scan_too_far_from_its_baseline_to_show_damage_is_not_healthy(conclude):
    findings = conclude(temperature_c=50).findings
    assert findings.condition == "inconclusive"
    assert "could show damage in only" in findings.reasons[0]
    assert "detectable_new_damage_mm" not in findings.measures


def ring_mm(count, radius_mm):
    turns = np.exp(2j * np.pi * np.arange(count) / count + 0.3j)
    return [(250 + radius_mm * it.real, 250 + radius_mm * it.imag) for it in turns]


def sound_findings(places_mm, **truth):
    """Of an array with a path between every pair."""
    transducers = {f"T{n}": {"at_mm": list(map(float, it))} for n, it in enumerate(places_mm)}
    paths = [{"between": list(transducers), "to": list(transducers)}]
    values = station_values("array", array={"transducers": transducers, "paths": paths})
    del values["instruments"]
    station = station_of(values)
    before, now = (array_volts(station=station, seed=it, **truth) for it in (1, 2))
    analysis = kinds.analysis_for(station)
    return analysis.conclude(array_waveforms(now, station), against(before)).findings


@pytest.mark.parametrize(
    ("places_mm", "cause"),
    [
        (ring_mm(4, 212), "of the area between the transducers"),
        (ring_mm(8, 100), "of the area that the transducers enclose"),
        (ring_mm(5, 70), "10 of its 10 paths are under 169 mm"),
    ],
    ids=["square", "small", "tiny"],
)
def test_a_layout_that_can_never_be_healthy_is_given_as_the_reason(places_mm, cause):
    findings = sound_findings(places_mm)
    (reason,) = findings.reasons
    assert findings.condition == "inconclusive"
    assert "this layout" in reason
    assert cause in reason


def test_paths_whose_direct_wave_comes_during_the_pickup_are_left_out_of_the_fit():
    findings = sound_findings([*ring_mm(6, 180), *ring_mm(3, 110)])
    assert findings.condition == "healthy"
    assert findings.measures["slowness_percent"] == pytest.approx(2, abs=1)


def test_a_plate_much_slower_than_stated_is_not_healthy():
    findings = sound_findings(ring_mm(6, 180), speed=0.82)
    assert findings.condition == "inconclusive"
    assert "too far from the stated one" in findings.reasons[0]


def test_transducers_that_are_wired_in_another_order_are_not_healthy(analysis, healthy):
    order = np.random.default_rng(0).permutation(36)
    waveforms = array_waveforms(array_volts()[order])
    findings = analysis.conclude(waveforms, against(healthy[order])).findings
    assert findings.condition == "inconclusive"
    assert findings.reasons[0].endswith("`composite` and `array.transducers`")


def test_a_scan_is_healthy_beside_itself(analysis, healthy):
    findings = analysis.conclude(array_waveforms(healthy), against(healthy)).findings
    assert findings.condition == "healthy"


@pytest.mark.parametrize("number", range(1, 8))
def test_each_region_is_named_and_located(conclude, number):
    true_mm = np.add(array_station().array.regions[f"region_{number}"], (7.5, -7.5))
    findings = conclude(true_mm).findings
    (found,) = findings.indications
    assert findings.condition == "damaged"
    assert found.note == f"in region_{number}"
    assert error_mm(found, true_mm) < 10


@pytest.mark.parametrize("true_mm", [(400, 380), (90, 290), (360, 110)])
def test_damage_outside_the_regions_is_located_and_not_named(conclude, true_mm):
    conclusion = conclude(true_mm)
    (found,) = conclusion.findings.indications
    assert (found.note, found.confidence) == ("outside the regions", None)
    assert error_mm(found, true_mm) < 10
    for name, within_mm in (("delay_and_sum", 10), ("rapid", 150)):
        image = conclusion.maps[name].values
        row, column = np.unravel_index(image.argmax(), image.shape)
        assert math.dist(500 * np.divide((column, row), len(image) - 1), true_mm) < within_mm


def test_only_paths_near_the_damage_are_called_damaged(conclude):
    labels = {it.path: it.label for it in conclude((370, 250)).verdicts}
    assert (labels["T2-T8"], labels["T6-T12"]) == ("damaged", "pristine")


def test_a_large_damage_is_found(conclude):
    findings = conclude((220, 260), diameter_mm=70, changed=True).findings
    assert findings.condition == "damaged"
    assert error_mm(findings.indications[0], (220, 260)) < 70
    assert conclude((220, 260), diameter_mm=70).findings.condition != "healthy"


@pytest.mark.parametrize("sites_mm", [[(140, 300), (360, 180)], [(170, 150), (320, 340)]])
def test_two_damages_are_told_apart(conclude, sites_mm):
    found = conclude(*sites_mm).findings.indications
    assert ["echo from an edge" in it.note for it in found] == [False, True]
    found = sorted(found, key=lambda it: it.x_mm)
    assert max(error_mm(it, mm) for it, mm in zip(found, sites_mm, strict=True)) < 10


def test_one_disturbed_path_is_not_damage(analysis, healthy):
    volts = array_volts(temperature_c=30)
    volts[14] += 0.5 * np.roll(volts[14], 40, axis=-1)
    findings = analysis.conclude(array_waveforms(volts), against(healthy, changed=True)).findings
    assert (findings.condition, findings.indications) == ("inconclusive", ())


def test_an_unexplained_change_is_not_healthy(conclude):
    findings = conclude(changed=True).findings
    assert (findings.condition, findings.indications) == ("inconclusive", ())


@pytest.mark.parametrize("failure", ["dead", "debonded"])
def test_a_failed_transducer_is_neither_damage_nor_health(conclude, failure):
    conclusion = conclude(**{failure: ["T3"]})
    assert conclusion.findings.condition == "inconclusive"
    assert "transducer T3" in conclusion.findings.reasons[0]
    assert [(it.category, it.key) for it in conclusion.concerns] == [("equipment", "sensor:T3")]
    unknown = {it.path for it in conclusion.verdicts if it.label != "pristine"}
    assert unknown == {f"T3-T{number}" for number in range(7, 13)}

    (found,) = conclude((335, 275), **{failure: ["T3"]}).findings.indications
    assert found.note == "in region_4"


def test_a_transducer_that_drifts_is_not_damage(analysis, healthy):
    volts = array_volts(temperature_c=30)
    volts[:6] = 0.8 * np.roll(volts[:6], 1, axis=-1)
    assert not analysis.conclude(array_waveforms(volts), against(healthy)).findings.indications


@pytest.mark.parametrize("good", [0, 1, 20, 90, 105])
def test_part_of_a_scan_is_never_healthy(analysis, healthy, good):
    waveforms = array_waveforms(array_volts())
    clipped = {"quality": Quality(fault="clipped")}
    waveforms[good:] = [it.model_copy(update=clipped) for it in waveforms[good:]]
    assert analysis.conclude(waveforms, against(healthy)).findings.condition == "inconclusive"


def test_the_order_of_arrival_does_not_matter(analysis, healthy):
    waveforms, comparison = array_waveforms(array_volts((180, 330))), against(healthy)
    order = random.Random(0).sample(range(108), 108)
    shuffled = replace(comparison, nearest=[comparison.nearest[n] for n in order])
    again = analysis.conclude([waveforms[n] for n in order], shuffled)
    assert again.findings == analysis.conclude(waveforms, comparison).findings


def test_another_layout_needs_its_own_model_or_no_regions():
    changes = {"array__transducers__T2__at_mm": [360, 455], "composite__size_mm": [560, 500]}
    with pytest.raises(BadInput, match="toneburst train"):
        kinds.analysis_for(station_of(station_values("array", **changes)))

    station = station_of(station_values("array", array__regions={}, **changes))
    scan = array_waveforms(array_volts((300, 200), station=station, temperature_c=10), station)
    comparison = against(array_volts(station=station, seed=1))
    (found,) = kinds.analysis_for(station).conclude(scan, comparison).findings.indications
    assert error_mm(found, (300, 200)) < 10


@pytest.mark.parametrize(
    ("changes", "remedy"),
    [
        ({"acquisition__samples": 600}, "record more samples"),
        ({"acquisition__sample_rate_hz": 2e5}, "over twice"),
    ],
)
def test_a_record_that_misses_the_echoes_is_refused(analysis, changes, remedy):
    step = kinds.plan_for(station_of(station_values("array", **changes))).next_steps(0, [])[0]
    with pytest.raises(ValueError, match=remedy):
        analysis.check(step)


def test_the_simulated_plate_does_not_depend_on_the_order_of_the_station_file():
    values = station_values("array")
    values["array"]["transducers"] = dict(sorted(values["array"]["transducers"].items()))
    np.testing.assert_array_equal(array_volts(station=station_of(values)), array_volts())
