import numpy as np
import pytest
from echoes import BAND_HZ, TIME

from toneburst.daemon.monitoring import alarms
from toneburst.daemon.monitoring.baselines import baseline_history, change_baseline
from toneburst.daemon.monitoring.blind_stretches import from_measures
from toneburst.daemon.monitoring.monitor import Monitor, expected_waveforms
from toneburst.daemon.monitoring.trends import path_trend
from toneburst.models.errors import BadInput
from toneburst.models.physics.tonebursts import Burst
from toneburst.models.signal.filters import band_filter

CRACK = {1.2e-3: 0.05}
GROWN = {1.5e-3: 0.15, 1.75e-3: -0.01}


def states(scans):
    return [scan.findings.condition + "!" * scan.alarm for scan in scans]


def test_a_change_is_confirmed_across_restarts_and_cleared_only_by_healthy_scans(rod):
    assert states([*rod.first, rod.next(stretch=-5e-3, gain=1.2)]) == ["healthy"] * 7
    scans = []
    for stretch in (0, 3e-3, -3e-3):
        rod.monitor = Monitor()
        scans.append(rod.next(stretch=stretch, added=CRACK))
    assert states(scans) == ["inconclusive", "inconclusive", "damaged!"]
    assert states(rod.next(faults={"A": "clipped"}) for _ in range(4)) == ["inconclusive!"] * 4
    assert states(rod.next() for _ in range(3)) == ["healthy!", "healthy!", "healthy"]


def test_an_unjudged_scan_does_not_restart_the_count(rod):
    for faults in (None, {"A": "clipped"}, None):
        assert not rod.next(added=CRACK, faults=faults).alarm
    assert rod.next(added=CRACK).alarm


def test_a_threshold_that_has_only_widened_does_not_clear_the_alarm(rod):
    assert states(rod.next(added=GROWN) for _ in range(3))[-1] == "damaged!"
    far = [rod.next(added=GROWN, stretch=0.015) for _ in range(4)]
    assert all(it.findings.measures["index"] < it.findings.measures["threshold"] for it in far)
    assert all(it.alarm for it in far)


@pytest.mark.parametrize(("at_s", "size"), [(-0.025e-3, 0.12), (1.91e-3, 0.12), (0.55e-3, -0.12)])
def test_what_hides_at_a_records_end_or_in_an_old_echo_is_stated_blind(rod_with, at_s, size):
    rod = rod_with(baseline_scans=1, first=1)
    scan = rod.next(stretch=8e-3, added={at_s + 1e-9: size})
    assert scan.findings.condition == "healthy"
    assert scan.findings.measures["detectable_percent"] == 10
    assert 10 < scan.findings.measures["coverage_percent"] < 60
    peak_us = 1.008e6 * at_s + 50
    for stated in (scan.findings, *rod.store.verdicts(scan.id, "final")):
        blind_us = from_measures(stated.measures, "us")
        assert any(start < peak_us < end for start, end in blind_us)
        assert not any(start < 1200 < end for start, end in blind_us)


def test_a_large_residual_is_not_healthy_however_wide_the_threshold(rod_with):
    scan = rod_with(baseline_scans=1, first=1).next(stretch=0.015, added={1.54e-3: 0.3})
    assert scan.findings.condition == "inconclusive"
    assert "much is left unexplained" in scan.findings.reasons[0]


def test_a_threshold_too_wide_to_show_any_change_is_not_healthy(rod_with):
    scan = rod_with(sensitivity=0.5).next(stretch=0.035)
    assert scan.findings.condition == "inconclusive"
    assert "too far off" in scan.findings.reasons[0]


def test_a_record_much_shorter_than_the_baselines_is_not_healthy(rod):
    ((step, (whole,)),) = rod.measured()
    short = {"time": TIME.model_copy(update={"samples": 400}), "volts": whole.volts[:400]}
    scan = rod.scan([(step, [whole.model_copy(update=short)])])
    assert scan.findings.condition == "inconclusive"
    assert "covers other times" in scan.findings.reasons[0]


def test_a_scan_too_noisy_to_show_a_large_echo_is_not_healthy(rod_with):
    rod = rod_with(first=0)
    *forming, judged = [rod.next(noise=0.15) for _ in range(7)]
    assert states([*forming, judged]) == ["healthy"] * 6 + ["inconclusive"]
    assert "could go unseen" in judged.findings.reasons[0]


def test_a_lower_sensitivity_vouches_for_less(rod_with):
    usual, dull = (rod_with(sensitivity=it).next().findings.measures for it in (1, 0.2))
    assert dull["coverage_percent"] < usual["coverage_percent"] - 10


def test_glitches_raise_an_equipment_alarm_and_no_damage_alarm(rod):
    assert states([rod.next(added=CRACK), rod.next()]) == ["inconclusive", "healthy"]
    assert rod.alarms() == ["glitch"]
    for _ in range(3):
        rod.next()
    assert rod.alarms() == []
    assert states(rod.next(noise=0.04) for _ in range(5)) == ["inconclusive"] * 5
    assert rod.alarms() == ["glitch"]


@pytest.mark.parametrize(("scans", "standing"), [(2, ["glitch"]), (3, ["change"])])
def test_the_end_of_a_change_is_a_glitch_only_if_it_was_never_confirmed(rod, scans, standing):
    for _ in range(scans):
        rod.next(added=CRACK)
    rod.monitor = Monitor()
    rod.next()
    assert rod.alarms() == standing


def test_slow_growth_is_never_absorbed(rod):
    scans = [rod.next(added={1.2e-3: 0.001 * n}) for n in range(40)]
    assert scans[-1].alarm
    assert len(baseline_history(rod.store)) == 1
    trend = path_trend(rod.store, rod.id, "A")
    assert [it["scan"] for it in trend] == [it.id for it in (*rod.first, *scans)]
    assert trend[-1]["index"] > trend[-1]["threshold"] > trend[6]["index"]
    assert path_trend(rod.store, rod.id, "A", last=2) == trend[-2:]


@pytest.mark.parametrize(
    ("difference", "reason"),
    [
        ({"drive": (Burst(frequency_hz=50e3, cycles=5, amplitude_v=1),)}, "the drive is not"),
        ({"target": {"tx_mm": (0, 0), "rx_mm": (9, 0)}}, "the geometry is not"),
        ({"target": {"frequency_hz": 60e3}}, "of this frequency"),
        ({"target": {"path": "B"}}, "lacks the baseline's path A"),
        ({"origin": {"instruments": {"scope": "another"}}}, "the scope is not"),
        ({"delay_s": 0.2e-3}, ""),
        ({"gain": 1.8}, "strength has changed"),
        ({"stretch": -0.012, "temperature_c": 20}, "than the thermometer explains"),
    ],
)
def test_what_cannot_be_compared_is_inconclusive_and_in_time_alarmed(rod_with, difference, reason):
    rod = rod_with(temperature_c=20)
    scans = [rod.next(**difference) for _ in range(6)]
    assert states(scans) == ["inconclusive"] * 6
    assert reason in scans[0].findings.reasons[0]
    assert {it.label for it in rod.store.verdicts(scans[0].id, "final")} == {"unknown"}
    assert "inconclusive" in rod.alarms("equipment")


def test_a_dead_transducer_is_named_and_hides_no_damage_elsewhere(rod_with):
    rod = rod_with(paths=("T1-T3", "T1-T4", "T2-T3", "T2-T4"))
    dead = {"T1-T3": "no signal", "T1-T4": "no signal"}
    assert states(rod.next(faults=dead) for _ in range(3)) == ["inconclusive"] * 3
    assert rod.alarms() == ["sensor:T1"]
    assert [rod.next(faults=dead, added=CRACK).alarm for _ in range(3)] == [False, False, True]


def test_a_debonded_sensor_raises_an_equipment_alarm_only(rod):
    assert states(rod.next(gain=0.3) for _ in range(3)) == ["inconclusive"] * 3
    assert rod.alarms() == ["sensor:A"]


def test_an_alarm_cleared_by_hand_returns_while_its_cause_remains(rod):
    for _ in range(3):
        rod.next(added=CRACK)
    alarms.clear_alarm(rod.store, alarms.list_alarms(rod.store)[0].id, "looked fine", "someone")
    assert rod.next(added=CRACK).alarm


def test_only_a_forced_and_recorded_act_takes_a_change_into_the_baseline(rod):
    changed = [rod.next(added=CRACK).id for _ in range(4)]
    with pytest.raises(BadInput, match="it showed damage or a change"):
        change_baseline(rod.store, "extend", changed[:1], "someone")
    with pytest.raises(BadInput, match="extend or replace it"):
        change_baseline(rod.store, "set", [1], "someone")
    change_baseline(rod.store, "replace", changed, "someone", "a clamp was fitted", force=True)
    assert states(rod.next(added=CRACK) for _ in range(3))[-1] == "healthy"
    last = rod.next(added=CRACK).id
    assert change_baseline(rod.store, "extend", [last], "someone").scans == (*changed, last)
    assert [it.action for it in baseline_history(rod.store)] == ["set", "replace", "extend"]


def test_baselines_keep_to_their_series(rod_with):
    one, other = rod_with(), rod_with(baseline_scans=0)
    assert states([one.next(), other.next()]) == ["healthy", "inconclusive"]
    assert other.alarms() == []
    with pytest.raises(BadInput, match="of one series"):
        change_baseline(one.store, "replace", [one.first[0].id, other.first[0].id], "someone")


def test_the_expected_waveform_is_the_scans_without_its_change(rod):
    sound, cracked = (rod.next(stretch=4e-3, added=added) for added in (None, CRACK))
    (expected,) = expected_waveforms(rod.store, cracked.id, "A")
    filtered = band_filter(rod.store.waveforms(sound.id)[0].volts, TIME.sample_rate_hz, BAND_HZ)
    assert np.abs(expected - filtered).max() < 0.02


def test_a_baseline_takes_no_scan_that_left_an_alarm_open(rod):
    sound = rod.next().id
    assert [rod.next(added=GROWN).alarm for _ in range(3)][-1]
    blind = rod.next(added=GROWN, stretch=0.015)
    with pytest.raises(BadInput, match="did not rule out"):
        change_baseline(rod.store, "extend", [blind.id], "someone")
    change_baseline(rod.store, "extend", [sound], "someone")
    assert states(rod.next(added=GROWN, stretch=0.015) for _ in range(3)) == ["inconclusive!"] * 3


def test_a_scan_that_was_cut_short_does_not_count_toward_the_first_baseline(rod_with):
    rod = rod_with(baseline_scans=7)
    rod.store.rows("UPDATE series SET source = 'measured'")
    rod.next(origin={"stopped_because": "the scope is off"})
    rod.next()
    assert [it.scans for it in baseline_history(rod.store)] == [(1, 2, 3, 4, 5, 6, 8)]


def test_a_scan_without_one_of_the_baselines_frequencies_is_not_healthy(rod_with):
    rod = rod_with(baseline_scans=0)
    both = [rod.measured(target={"frequency_hz": hz})[0] for hz in (49e3, 51e3)]
    change_baseline(rod.store, "set", [rod.scan(both).id], "someone")
    assert states([rod.scan(both), scan := rod.scan(both[:1])]) == ["healthy", "inconclusive"]
    assert "path A at 51000 Hz" in scan.findings.reasons[0]


def test_one_path_among_many_is_not_overlooked(rod_with):
    rod = rod_with(paths=[f"P{n}" for n in range(52)], first=1, baseline_scans=1)
    *others, _ = rod.measured()
    wrecked, cracked = (rod.measured(**it)[-1] for it in ({"delay_s": 0.2e-3}, {"added": CRACK}))
    assert states([rod.scan([*others, wrecked])]) == ["inconclusive"]
    rod.scan([*others, cracked])
    assert "P51 had changed" in rod.scan(others).findings.reasons[0]


def test_a_change_alarm_is_raised_again_when_the_change_spreads_or_grows(rod_with):
    rod = rod_with(paths="ABC")
    for _ in range(4):
        rod.scan([rod.measured(added=CRACK)[0], *rod.measured()[1:]])
    for added in (CRACK, CRACK, {1.2e-3: 0.15}):
        rod.next(added=added)
    assert [it.scan for it in rod.store.events() if it.type == "alarm_raised"] == [9, 11, 13]
