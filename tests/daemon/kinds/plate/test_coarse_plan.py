import math
from itertools import pairwise

import pytest
from plates import scan_of, thinning

from helpers import connected_to, small_plate, station_of, station_values
from toneburst.daemon import kinds
from toneburst.daemon.kinds.fixed_plan import FixedPlan
from toneburst.daemon.pipeline.campaigns import plan_of, series_name
from toneburst.daemon.pipeline.coordinator import Coordinator
from toneburst.daemon.records import Verdict
from toneburst.daemon.station.campaign import Campaign
from toneburst.models.errors import BadInput

STATION = station_of(station_values())
QUICK = Campaign(name="quick", coarse=True)
FIRST = plan_of(STATION, QUICK).next_steps(0, ())


def names(steps):
    return [step.targets[0].path for step in steps]


def further(verdicts):
    return plan_of(STATION, QUICK).next_steps(len(FIRST), verdicts)


def labelled(label, **others):
    return [Verdict(path=it, label=others.get(it.replace("-", "_"), label)) for it in names(FIRST)]


def test_the_first_pass_is_every_second_probe_position_without_a_flyback():
    assert len(set(names(FIRST))) == len(FIRST) == 2 * 8 * 15
    hops_mm = [math.dist(*(it.positions_mm["laser"] for it in pair)) for pair in pairwise(FIRST)]
    assert sum(it > 20 for it in hops_mm) <= 1


def test_damage_too_faint_for_any_one_path_is_followed_up_and_found():
    damage, analysis = thinning(-56, -49, 40, 0.01), kinds.analysis_for(STATION)
    waveforms = {it.target.path: it for it in scan_of(STATION, damage)[0]}
    seen = [waveforms[it] for it in names(FIRST)]
    verdicts = analysis.judge(seen, analysis.calibrate(seen))
    added = names(further([it.model_copy(update={"label": "pristine"}) for it in verdicts]))
    crossing = {name for name, ends_mm in STATION.paths.items() if damage.crossed_by(*ends_mm)}
    assert crossing - set(names(FIRST)) <= set(added)
    assert len(added) < 150
    findings = analysis.conclude(seen + [waveforms[it] for it in added], None).findings
    assert [damage.covers((it.x_mm, it.y_mm)) for it in findings.indications] == [True]
    assert findings.measures["layout_judged_percent"] == round((240 + len(added)) / 4.5, 1)


def test_what_could_not_be_judged_is_not_taken_for_pristine():
    assert not further(labelled("pristine"))
    assert {"E8-R6", "E8-R8"} <= set(names(further(labelled("pristine", E8_R7="unknown"))))
    assert sorted(names([*FIRST, *further(labelled("unknown"))])) == sorted(STATION.paths)


def test_it_follows_up_once():
    assert not plan_of(STATION, QUICK).next_steps(len(FIRST) + 4, labelled("damaged"))


def test_only_a_plate_has_a_coarse_scan():
    with pytest.raises(BadInput, match="campaign quick, `coarse`"):
        plan_of(station_of(station_values("pipe")), QUICK)


class Crash(Exception):
    pass


def test_a_coarse_scan_resumes_and_keeps_its_own_alarms_and_baseline(tmp_path, bench_for):
    values = small_plate(9, acquisition__shots=3, monitoring__baseline_scans=1)
    damaged = station_of(values)
    damaged = connected_to(bench_for(damaged), damaged)
    values["simulation"]["plate"]["damages"] = []
    sound = station_of(values)
    sound = connected_to(bench_for(sound), sound)
    first = len(plan_of(sound, QUICK).next_steps(0, ()))
    crashes_after = [first + 5, first // 2]

    def attend():
        if crashes_after and len(measured) >= crashes_after[-1]:
            crashes_after.pop()
            raise Crash
        return 0.01

    def note(event):
        measured.extend([event] * (event.type == "step_measured"))

    measured = []
    with Coordinator(tmp_path, note, attend) as coordinator:
        ready, store = coordinator.check(damaged), coordinator.store
        steps = plan_of(damaged, QUICK).next_steps(0, ())
        scan_id = store.begin_scan(store.series("plate", "simulated"), ready.provenance(), steps)
        for _ in range(2):
            with pytest.raises(Crash):
                coordinator.carry_on(scan_id, ready, plan_of(damaged, QUICK), resumable=True)
            coordinator.hub.abandon_jobs()
        found = coordinator.carry_on(scan_id, ready, plan_of(damaged, QUICK), resumable=True)
        paths = [it.path for it in store.targets(scan_id)]
        assert first < len(set(paths)) == len(paths) < len(damaged.paths)
        assert (found.findings.condition, found.alarm) == ("damaged", True)

        # The baseline is followed up everywhere. The next scan is not, and lacks nothing.
        class FollowsUp:
            def next_steps(self, planned, verdicts):
                doubted = [it.model_copy(update={"label": "unknown"}) for it in verdicts]
                return plan_of(sound, QUICK).next_steps(planned, doubted)

        baseline = coordinator.scan(sound, plan=FollowsUp(), campaign=QUICK)
        later = coordinator.scan(sound, plan=FixedPlan(steps), campaign=QUICK)
        assert baseline.findings.measures["layout_judged_percent"] == 100
        assert later.findings.measures["layout_judged_percent"] < 90
        assert (later.findings.condition, later.findings.reasons) == ("healthy", ())
        assert later.series == store.series(series_name(sound, QUICK), "simulated") != found.series
        assert store.rows("SELECT count(*) FROM alarms WHERE cleared_at IS NULL")[0][0] == 1
