import numpy as np
import pytest
from pipe_scans import SOUND, covered_defect, covered_m, defect, pipe, shoot, vouches_against

from toneburst.daemon import kinds
from toneburst.daemon.kinds.pipe.shots import sorted_shots
from toneburst.daemon.recordings.opening import open_recording
from toneburst.daemon.recordings.shots import load_shots
from toneburst.daemon.records import Comparison, Quality, Waveform
from toneburst.models.signal.filters import band_filter

# A near end and a strong weld: out to the weld, off the end and out again arrives as if from 2.2 m.
RINGING = [
    {"label": "pipe_end", "distance_m": -0.8},
    {"label": "weld", "distance_m": 0.7},
    {"label": "pipe_end", "distance_m": 3.8},
]
GHOST_M = 2 * 0.7 + 0.8


def findings(station, waveforms=None, comparison=None):
    return kinds.analysis_for(station).conclude(waveforms or shoot(station), comparison).findings


def undeclared(found):
    return [it for it in found.indications if it.note != "declared"]


def places(found):
    return pytest.approx(sorted(it.distance_m for it in undeclared(found)), abs=0.02)


def separated(station):
    """As an instrument that steers only its transmitter records it: one coil for each direction."""
    return [it for it in shoot(station) if it.target.channel == "CH1"]


def test_a_sound_pipe_is_healthy_with_its_coverage_stated():
    found = findings(pipe())
    assert (found.condition, undeclared(found)) == ("healthy", [])
    assert [it.label for it in found.indications] == ["pipe_end", "pipe_end", "weld", "weld"]
    assert found.measures["detectable_percent"] == 5
    # All but the dead zone, the welds, the ends, and a wave that came off a weld and an end.
    covered = [-2.16, -1.34, -1.26, -0.14, 0.14, 1.46, 1.54, 3.68, 3.72, 3.76]
    assert np.ravel(covered_m(found.measures)) == pytest.approx(covered, abs=0.01)


@pytest.mark.parametrize("at_m", [1.501, -1.306, 3.78, -2.185])
def test_a_defect_that_hides_in_a_weld_or_an_end_is_outside_the_coverage(at_m):
    station = pipe(defect("groove", at_m, 8))
    found = findings(station)
    assert found.condition == "healthy"
    assert not vouches_against(found.measures, station, station.simulation.pipe.features[-1])


@pytest.mark.parametrize("record", [shoot, separated])
def test_no_defect_of_the_stated_size_within_the_coverage_is_healthy(record):
    rng, sound = np.random.default_rng(0), pipe()
    analysis = kinds.analysis_for(sound)
    stated = findings(sound, record(sound))
    assert undeclared(stated) == []
    for _ in range(8):
        damaged = pipe(covered_defect(stated.measures, sound, rng).model_dump())
        assert undeclared(analysis.conclude(record(damaged), None).findings)


@pytest.mark.parametrize("drive", ["inverted_delay", "carrier_shift"])
@pytest.mark.parametrize("spacing_mm", [None, 5.0, 18.3])
def test_defects_are_placed_on_their_own_side_and_sized(drive, spacing_mm):
    defects = defect("groove", -0.7, 12), defect("hole", 2.6, 6)
    found = findings(pipe(*defects, excitation__drive=drive, transducer__spacing_mm=spacing_mm))
    assert found.condition == "damaged"
    assert places(found) == [-0.7, 2.6]
    assert [it.cross_section_percent for it in undeclared(found)] == pytest.approx(
        [12, 6], rel=0.25
    )


def test_the_order_of_the_waveforms_does_not_matter():
    station = pipe(defect("dent", 1.0, 8), excitation__other_frequencies_hz=[100e3])
    waveforms = shoot(station)
    assert findings(station, waveforms[::-1]) == findings(station, waveforms)


def test_another_frequency_finds_a_groove_half_a_wavelength_wide():
    groove = defect("groove", 1.0, 6) | {"length_mm": 12.2}
    assert findings(pipe(groove)).condition == "healthy"
    found = findings(pipe(groove, excitation__other_frequencies_hz=[96e3]))
    assert (found.condition, places(found)) == ("damaged", [1.0])


@pytest.mark.parametrize(("record", "condition"), [(shoot, "healthy"), (separated, "inconclusive")])
def test_a_reverberation_is_taken_out(record, condition):
    """One coil also hears the wave that comes off the weld and then the end, which hides much."""
    station = pipe(sound=RINGING, transducer__delay_s=0, simulation__pipe__delay_s=1e-6)
    waveforms = record(station)
    trace = sorted_shots(station, waveforms)[128e3].traces()["forward"]
    assert trace.envelope[trace.axis.index(GHOST_M)] > 0.02
    found = findings(station, waveforms)
    assert (found.condition, undeclared(found)) == (condition, [])


@pytest.mark.parametrize("offset_m", np.arange(4) * 0.003)
def test_a_defect_under_a_reverberation_is_found_in_any_phase(offset_m):
    found = findings(pipe(defect("groove", GHOST_M + offset_m, 4), sound=RINGING))
    assert (found.condition, places(found)) == ("damaged", [GHOST_M])


def test_a_defect_opposite_an_end_is_not_taken_for_its_mirror():
    assert places(findings(pipe(defect("groove", 2.2, 4)))) == [2.2]


@pytest.mark.parametrize("offset_m", np.arange(4) * 0.003)
def test_in_separated_traces_a_defect_under_a_mirror_is_never_healthy(offset_m):
    station = pipe(defect("groove", 2.2 + offset_m, 12))
    found = findings(station, separated(station))
    assert found.condition != "healthy"
    assert places(found) == [2.2]


def test_a_mirror_that_is_set_aside_is_said_to_be():
    station = pipe(simulation__pipe__spacing_error_percent=4)
    conclusion = kinds.analysis_for(station).conclude(separated(station), None)
    assert undeclared(conclusion.findings) == []
    assert conclusion.findings.measures["largest_set_aside_percent"] > 2
    assert "set aside" in conclusion.verdicts[0].reason


def test_a_defect_beside_a_weld_shows():
    found = findings(pipe(defect("groove", 1.54, 6)))
    assert (found.condition, places(found)) == ("damaged", [1.54])


@pytest.mark.parametrize("full_echo_v", [1.0, None])
def test_a_weld_that_reflects_too_much_is_suspect(full_echo_v):
    features = [*SOUND[:2], defect("groove", 1.5, 45), SOUND[3]]
    found = findings(pipe(simulation__pipe__features=features, transducer__full_echo_v=full_echo_v))
    assert found.condition == "damaged"
    assert "suspect" in found.reasons[0]


def test_an_undeclared_weld_is_told_from_a_groove_but_is_not_passed():
    weld = findings(pipe(defect("weld", 2.5, 22)))
    assert (weld.condition, undeclared(weld)[0].label) == ("inconclusive", "weld")
    groove = findings(pipe(defect("groove", 2.5, 19)))
    assert (groove.condition, undeclared(groove)[0].label) == ("damaged", "groove")


@pytest.mark.parametrize("known", [SOUND, []])
@pytest.mark.parametrize(
    "fault",
    [
        {"simulation__pipe__coupling": 0},
        {"simulation__pipe__coupling": 0.02},
        {"simulation__pipe__dead_coils": [2]},
        {"simulation__pipe__dead_coils": [1, 2]},
        {"simulation__pipe__transmit": {"gain": 1e-3}},
        {"simulation__pipe__roughness_percent": 2},
        {"simulation__pipe__features": []},
        {"simulation__pipe__features": [*SOUND[:3], {"label": "pipe_end", "distance_m": 3}]},
    ],
    ids=str,
)
def test_a_scan_that_proves_nothing_is_never_healthy(fault, known):
    assert findings(pipe(known_features=known, **fault)).condition != "healthy"


def test_an_end_short_of_a_declared_feature_is_a_break():
    found = findings(pipe(simulation__pipe__features=[*SOUND, defect("pipe_end", 2.9, 50)]))
    assert found.condition == "damaged"
    assert "like a break" in found.reasons[0]


def test_swapped_coils_are_not_healthy():
    station = pipe()
    first, second, third, fourth = shoot(station)
    pairs = (first, second), (second, first), (third, fourth), (fourth, third)
    swapped = [it.model_copy(update={"volts": other.volts}) for it, other in pairs]
    assert findings(station, swapped).condition != "healthy"


def test_a_weak_amplifier_spoils_the_steering_and_is_not_healthy():
    found = findings(pipe(simulation__pipe__transmit={"gain": 0.5}))
    assert found.condition == "inconclusive"
    assert "the directions are only 10 dB apart" in found.reasons[0]


def test_a_record_that_stops_short_of_a_declared_end_is_inconclusive():
    found = findings(pipe(acquisition__samples=2000))
    assert found.reasons == ("forward: the pipe_end declared at +3.8 m is beyond the record",)


def test_one_direction_still_shows_damage_but_never_health():
    for defects, condition in ((), "inconclusive"), ([defect("groove", 1, 8)], "damaged"):
        station = pipe(*defects)
        *good, last = shoot(station)
        found = findings(
            station, [*good, last.model_copy(update={"quality": Quality(fault="clipped")})]
        )
        assert found.condition == condition
        assert "backward: clipped" in found.reasons
        assert found.measures["range_backward_m"] == 0


def test_declared_features_or_a_thermometer_make_up_for_heat():
    hot = {"simulation__pipe__temperature_c": 70}
    assert places(findings(pipe(defect("groove", 3.2, 8), **hot))) == [3.2]
    station = pipe(defect("groove", 3.2, 8), known_features=[], **hot)
    measured = [it.model_copy(update={"temperature_c": 70}) for it in shoot(station)]
    assert places(findings(station, measured)) == [-2.2, -1.3, 1.5, 3.2, 3.8]


def test_a_model_for_another_frequency_locates_but_does_not_name():
    found = findings(pipe(defect("groove", 1.0, 8), excitation__frequency_hz=90e3))
    (echo,) = undeclared(found)
    assert (found.condition, echo.label, places(found)) == ("damaged", "unknown", [1.0])
    assert "made for `excitation.frequency_hz` 128000, not 90000" in echo.note


def beside_baseline(before, now, changed=True, sees_all=False):
    def filtered(waveform):
        kept = waveform.time.times_s() >= waveform.target.window_s[0]
        return band_filter(waveform.volts * kept, 1e6, waveform.target.band_hz)

    waveforms, expected = shoot(now), [filtered(it) for it in shoot(before, seed=1)]
    residuals = [filtered(it) - old for it, old in zip(waveforms, expected, strict=True)]
    least_v = [np.zeros(len(it)) for it in expected if sees_all]
    return findings(now, waveforms, Comparison(expected, residuals, [changed] * 4, {}, (), least_v))


@pytest.mark.parametrize("at_m", [[1.5], [-0.6], [0.9, -1.7], [0.5, 2.5]], ids=str)
def test_changes_far_under_the_call_level_are_placed_and_sized(at_m):
    # Just behind the weld's middle, since two features cannot share a place.
    grown = [defect("groove", it + 0.001, 1.2) for it in at_m]
    found = beside_baseline(pipe(), pipe(*grown))
    assert (found.condition, places(found)) == ("inconclusive", sorted(at_m))
    for it in undeclared(found):
        assert (it.label, it.cross_section_percent) == ("change", pytest.approx(1.2, abs=0.3))


def test_an_old_unnamed_echo_is_accepted_and_hides_no_change():
    old, unnamed = defect("groove", 0.6, 25), {"excitation__frequency_hz": 90e3}
    before = pipe(old, **unnamed)
    unchanged = beside_baseline(before, before, changed=False)
    assert unchanged.condition == "healthy"
    assert not any(start < 0.68 < end for start, end in covered_m(unchanged.measures))
    assert not any(start < 0.52 < end for start, end in covered_m(unchanged.measures))
    found = beside_baseline(before, pipe(old, defect("groove", 2.9, 1.2), **unnamed))
    assert [it.distance_m for it in found.indications if it.label == "change"] == pytest.approx(
        [2.9], abs=0.02
    )


def test_a_baseline_lets_a_rough_pipe_be_watched_to_its_ends():
    rough = pipe(simulation__pipe__roughness_percent=0.6)
    assert "the valid range ends" in findings(rough).reasons[0]
    assert beside_baseline(rough, rough, changed=False).condition == "healthy"


@pytest.mark.parametrize(("required_m", "condition"), [(1.2, "healthy"), (2.0, "inconclusive")])
def test_the_required_range_holds_on_a_pipe_that_nothing_gives_a_scale(required_m, condition):
    station = pipe(
        sound=[],
        simulation__pipe__features=SOUND[1:3],
        transducer__full_echo_v=None,
        analysis__required_range_m=required_m,
    )
    found = beside_baseline(station, station, changed=False)
    assert found.condition == condition
    # With nothing larger beside it, a weld cannot be told from an end.
    assert all("may be an end" in it for it in found.reasons)


@pytest.mark.parametrize(
    "changes",
    [
        {"transducer__full_echo_v": None},
        {"pipe__attenuation_db_per_m": 1.0, "simulation__pipe__attenuation_db_per_m": 1.9},
    ],
    ids=["no scale", "dimmed"],
)
def test_the_range_stops_short_of_an_undeclared_end(changes):
    station = pipe(sound=[], simulation__pipe__features=SOUND, **changes)
    measures = beside_baseline(station, station, changed=False, sees_all=True).measures
    assert 2.0 < measures["range_backward_m"] < 2.2
    assert 2.0 < measures["range_forward_m"] < 3.8


def test_past_the_last_declared_feature_the_range_allows_for_twice_the_attenuation():
    lossy = {"pipe__attenuation_db_per_m": 1.0, "simulation__noise_v": 1e-3}
    assert findings(pipe(**lossy)).measures["range_forward_m"] > 3.6
    assert 2.5 < findings(pipe(sound=SOUND[:3], **lossy)).measures["range_forward_m"] < 3.5


def test_the_required_range_is_met_by_an_end():
    assert findings(pipe(analysis__required_range_m=6)).condition == "healthy"


def test_coils_that_ring_past_the_dead_zone_are_named_and_are_not_damage():
    station = pipe(simulation__pipe__ring_down_cycles=30)
    assert undeclared(findings(station)) == []
    found = findings(station, separated(station))
    assert found.condition == "inconclusive"
    assert "ring_down_cycles" in found.reasons[-1]


def test_a_lone_weld_cannot_vouch_for_itself():
    alone = {"sound": [SOUND[2]], "transducer__full_echo_v": None}
    found = findings(pipe(**alone, simulation__pipe__features=[defect("groove", 1.5, 50)]))
    assert found.condition == "inconclusive"
    assert findings(pipe(sound=[SOUND[2]])).condition == "healthy"


@pytest.mark.parametrize(("percent", "condition"), [(2.1, "healthy"), (4, "damaged")])
def test_a_baseline_excuses_named_damage_only_at_the_call_level(percent, condition):
    old = pipe(defect("groove", 0.6, percent), simulation__pipe__roughness_percent=0.05)
    assert findings(old).condition == "damaged"
    assert beside_baseline(old, old, changed=False).condition == condition


def test_the_measured_pipes_large_echo_is_located_but_not_named(shared):
    station = pipe(
        pipe__material__shear_m_per_s=3111,
        sound=[],
        excitation={"frequency_hz": 18e3, "cycles": 8},
        transducer={},
        analysis={"time_zero": "burst_centre"},
    )
    waveforms = [
        Waveform(
            target=station.complete(it.target),
            time=it.time,
            quality=Quality(),
            volts=load_shots(it.shots_at)[0],
        )
        for it in open_recording(shared / "measured/pipe-monitoring").scans[0].traces
    ]
    found = findings(station, waveforms)
    assert found.indications[0].distance_m == pytest.approx(-2.87, abs=0.03)
    assert "128000, not 18000" in found.indications[0].note
    assert (found.condition, {it.label for it in found.indications}) == (
        "inconclusive",
        {"unknown"},
    )
