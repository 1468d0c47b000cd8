"""Adds what the baseline shows to a kind's conclusion: indices, doubts and reasons for alarm."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

from ..acquisition.measuring import NO_SIGNAL
from ..records import (
    CHANGE,
    UNKNOWN,
    Concern,
    Conclusion,
    Findings,
    Verdict,
    Waveform,
)
from .clearing import SIZED
from .comparing import UNEXPLAINED, Key, Outcome
from .concerns import CHANGED_PATHS
from .settings import MonitoringSettings

_MOST_UNJUDGED = 0.02
_PATHS_NAMED = 4


@dataclass(frozen=True)
class Evidence:
    outcomes: Sequence[Outcome]
    taken_as_healthy: bool = False
    confirmed: Collection[str] = ()
    """The paths that have shown the same change in enough scans."""
    glitched: Collection[str] = ()
    missing: Collection[Key] = ()
    """The baseline's waveforms that the scan lacks."""
    unresolved: Collection[str] = ()
    """The paths that had changed when last judged, and that this scan could not judge."""


def with_monitoring(
    conclusion: Conclusion,
    waveforms: Sequence[Waveform],
    evidence: Evidence,
    settings: MonitoringSettings,
) -> Conclusion:
    by_path = defaultdict(list)
    for waveform, outcome in zip(waveforms, evidence.outcomes, strict=True):
        by_path[waveform.target.path].append(outcome)
    judging, scans = not evidence.taken_as_healthy, settings.confirm_scans
    own = conclusion.findings
    changed = [path for path in by_path if judging and any(it.changed for it in by_path[path])]
    measures = own.measures | _measures(evidence.outcomes, judging)
    if changed:
        measures[CHANGED_PATHS] = len(changed)
    findings = own.model_copy(update={"measures": measures})
    if judging:
        changes = _changes(changed, evidence.confirmed, scans)
        doubts = _doubts(waveforms, evidence, damage_found=own.condition == "damaged")
        findings = _judged(findings, changes, doubts, bool(evidence.confirmed))

    failed = {
        waveform.target.path: waveform.quality.fault or outcome.doubt
        for waveform, outcome in zip(waveforms, evidence.outcomes, strict=True)
        if waveform.quality.fault == NO_SIGNAL or (judging and outcome.sensor_failed)
    }
    concerns = (
        *conclusion.concerns,
        *_damage(own, evidence.confirmed, scans),
        *_equipment(failed, by_path.keys(), evidence.glitched, scans),
    )
    verdicts = tuple(_verdict(it, by_path[it.path], judging) for it in conclusion.verdicts)
    return conclusion.model_copy(
        update={
            "findings": findings,
            "verdicts": verdicts,
            "concerns": tuple({it.key: it for it in concerns}.values()),
        }
    )


def without_failed_ends(
    outcomes: Sequence[Outcome], waveforms: Sequence[Waveform], concerns: Sequence[Concern]
) -> list[Outcome]:
    """A kind may know that a transducer has failed. What its paths show is then not damage."""
    failed = {it.key: it.message for it in concerns}
    kept = []
    for outcome, waveform in zip(outcomes, waveforms, strict=True):
        ends = failed.keys() & {f"sensor:{end}" for end in waveform.target.path.split("-")}
        kept.append(replace(outcome, doubt=failed[min(ends)]) if ends else outcome)
    return kept


def _measures(outcomes: Sequence[Outcome], judging: bool) -> dict[str, float]:
    """The threshold is the index at which a residual of this shape would count as a change."""
    changes = [it.change for it in outcomes if it.change]
    if not changes:
        return {}
    # Rounded so that a baseline differs from itself by 0.
    measures = {"index": round(max(it.index for it in changes), 12)}
    judged = [it.change for it in outcomes if it.change and not it.doubt]
    if judged and judging:
        loudest = max(judged, key=lambda it: it.excess)
        measures["threshold"] = max(measures["index"], 1e-9) / max(loudest.excess, 1e-6)
        if loudest.excess > 1:
            measures["change_at_us"] = loudest.peak_s * 1e6
    return measures


def _verdict(verdict: Verdict, outcomes: Sequence[Outcome], judging: bool) -> Verdict:
    verdict = verdict.model_copy(
        update={"measures": verdict.measures | _measures(outcomes, judging)}
    )
    doubt = next((it.doubt for it in outcomes if it.doubt), None)
    if not (judging and doubt) or verdict.severity > 1:
        return verdict
    return verdict.model_copy(update={"label": UNKNOWN, "confidence": 0.0, "reason": doubt})


def _doubts(waveforms: Sequence[Waveform], evidence: Evidence, damage_found: bool) -> list[str]:
    """A waveform that was bad in itself is the kind's to report.

    Damage that the kind has found echoes into every path, and so accounts for what they leave.
    """
    doubted = [
        it
        for it, of in zip(evidence.outcomes, waveforms, strict=True)
        if it.doubt and not of.quality.fault and not (damage_found and it.doubt == UNEXPLAINED)
    ]
    tolerated, doubts = _MOST_UNJUDGED * len(waveforms), []
    if len(doubted) > tolerated or any(it.differs for it in doubted):
        counts = Counter(it.doubt for it in doubted).most_common()
        doubts += [f"{count} of {len(waveforms)} waveforms: {why}" for why, count in counts]
    if len(evidence.missing) > tolerated:
        present = {it.target.path for it in waveforms}
        lacking = {
            f"{path} at {hz:g} Hz" if hz and path in present else path
            for path, hz, _ in evidence.missing
        }
        doubts.append(f"the scan lacks the baseline's {_named(lacking)}")
    if evidence.unresolved:
        doubts.append(f"{_named(evidence.unresolved)} had changed, and could not be judged again")
    return doubts


def _changes(changed: Collection[str], confirmed: Collection[str], scans: int) -> list[str]:
    if confirmed:
        return [f"{_named(confirmed)} changed" + f" in {scans} scans in a row" * (scans > 1)]
    if changed:
        return [f"{_named(changed)} changed, but not yet in the same way in {scans} scans in a row"]
    return []


def _judged(findings: Findings, changes: list[str], doubts: list[str], confirmed: bool) -> Findings:
    """The baseline can make a scan's condition worse, and never better. The worst reason leads."""
    condition, reasons = findings.condition, (*changes, *doubts, *findings.reasons)
    if condition == "damaged":
        reasons = (*findings.reasons, *changes, *doubts)
    elif confirmed:
        condition = "damaged"
    elif changes or doubts:
        condition = "inconclusive"
    return findings.model_copy(update={"condition": condition, "reasons": reasons})


def _damage(own: Findings, confirmed: Collection[str], scans: int) -> Iterator[Concern]:
    """A kind may find a change that no single path shows. That must last too.

    One defect can raise both alarms, so each takes only its own reasons. A kind's reason for a
    located change begins with that label.
    """
    damaged = own.condition == "damaged"
    only_changes = {it.label for it in own.indications} == {CHANGE}
    changes = [it for it in own.reasons if it.startswith(CHANGE) or (damaged and only_changes)]
    if damaged and not only_changes:
        message = "; ".join(it for it in own.reasons if it not in changes)
        yield Concern(category="damage", key=SIZED, message=message)
    if confirmed or (damaged and only_changes):
        message = "; ".join((*changes, *_changes((), confirmed, scans)))
        yield Concern(
            category="damage", key=CHANGE, message=message, scans=1 if confirmed else scans
        )


def _equipment(
    failed: dict[str, str | None], paths: Collection[str], glitched: Collection[str], scans: int
) -> Iterator[Concern]:
    if glitched:
        message = f"glitched scan: {_named(glitched)} changed in a way that did not last"
        yield Concern(category="equipment", key="glitch", message=message)
    # An end, such as T1 of T1-T7, is blamed if all its paths have failed.
    working = {end for path in paths if path not in failed for end in path.split("-")}
    shared = Counter(end for path in failed for end in set(path.split("-")) - working)
    blamed = {}
    for path, fault in failed.items():
        end = max(path.split("-"), key=shared.__getitem__)
        sensor = end if shared[end] > 1 else path
        blamed["every path" if len(failed) == len(paths) > 1 else sensor] = fault
    for sensor, fault in blamed.items():
        message = f"{sensor}: {fault}; check the sensor, its bond and its cable"
        yield Concern(category="equipment", key=f"sensor:{sensor}", message=message, scans=scans)


def _named(paths: Collection[str]) -> str:
    names = sorted(paths)
    more = f" and {len(names) - _PATHS_NAMED} more" if len(names) > _PATHS_NAMED else ""
    return f"path{'s' * (len(names) > 1)} {', '.join(names[:_PATHS_NAMED])}{more}"
