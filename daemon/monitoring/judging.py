"""Adds what the baseline shows to a kind's conclusion: indices, doubts and reasons for alarm."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from ..acquisition.measuring import NO_SIGNAL
from ..records import (
    CHANGE,
    SOUND_LABELS,
    UNKNOWN,
    Concern,
    Conclusion,
    Findings,
    Verdict,
    Waveform,
)
from .comparing import Outcome
from .settings import MonitoringSettings

SIZED = "indication"
"""The key of the alarm for damage that one scan is enough to show."""

_MOST_UNJUDGED = 0.02
_PATHS_NAMED = 4


@dataclass(frozen=True)
class Evidence:
    outcomes: Sequence[Outcome]
    taken_as_healthy: bool
    confirmed: Collection[str] = ()
    """The paths that have shown the same change in enough scans."""
    glitched: Collection[str] = ()
    missing: Collection[str] = ()
    """The baseline's paths that the scan lacks."""


def with_monitoring(
    conclusion: Conclusion,
    waveforms: Sequence[Waveform],
    evidence: Evidence | None,
    settings: MonitoringSettings,
) -> Conclusion:
    findings, scans = conclusion.findings, settings.confirm_scans
    paths = [waveform.target.path for waveform in waveforms]
    failed = {it.target.path: NO_SIGNAL for it in waveforms if it.quality.fault == NO_SIGNAL}
    concerns = []
    if sized := findings.condition == "damaged" and not _only_a_change(findings):
        concerns.append(Concern(category="damage", key=SIZED, message=_described(findings)))
    verdicts = conclusion.verdicts

    if evidence:
        by_path = defaultdict(list)
        for path, outcome in zip(paths, evidence.outcomes, strict=True):
            by_path[path].append(outcome)
        measures = {path: _measures(it, evidence.taken_as_healthy) for path, it in by_path.items()}
        verdicts = tuple(_measured(it, measures.get(it.path, {})) for it in verdicts)
        overall = _measures(evidence.outcomes, evidence.taken_as_healthy)
        findings = findings.model_copy(update={"measures": findings.measures | overall})
    if evidence and not evidence.taken_as_healthy:
        doubts = {path: it.doubt for path in by_path for it in by_path[path] if it.doubt}
        failed |= {
            path: doubts[path] for path in doubts if any(it.sensor_failed for it in by_path[path])
        }
        verdicts = tuple(_doubted(it, doubts.get(it.path)) for it in verdicts)
        changed = [path for path in by_path if any(it.changed for it in by_path[path])]
        reasons = _doubts(waveforms, evidence)
        # A kind may find a change that no single path shows, but not in a doubtful comparison.
        faint = findings.condition == "damaged" and not (sized or changed or reasons)
        if evidence.confirmed:
            reasons.insert(
                0, f"{_named(evidence.confirmed)} changed in {scans} or more scans in a row"
            )
        elif changed:
            reasons.insert(0, f"{_named(changed)} changed; {scans} like scans in a row confirm it")
        doubtful = len(reasons) > bool(changed)
        damaged = evidence.confirmed or sized or (findings.condition == "damaged" and not doubtful)
        condition = "damaged" if damaged else "inconclusive" if reasons else findings.condition
        findings = findings.model_copy(
            update={"condition": condition, "reasons": (*reasons, *findings.reasons)}
        )
        if evidence.confirmed or faint:
            needed = 1 if evidence.confirmed else scans
            concerns.append(
                Concern(category="damage", key=CHANGE, message=_described(findings), scans=needed)
            )
        if evidence.glitched:
            message = (
                f"glitched scan: {_named(evidence.glitched)} changed in a way that did not last"
            )
            concerns.append(Concern(category="equipment", key="glitch", message=message))

    for sensor, fault in _sensors(failed, set(paths)).items():
        message = f"{sensor}: {fault}"
        concerns.append(
            Concern(category="equipment", key=f"sensor:{sensor}", message=message, scans=scans)
        )
    return conclusion.model_copy(
        update={"findings": findings, "verdicts": verdicts, "concerns": tuple(concerns)}
    )


def _only_a_change(findings: Findings) -> bool:
    labels = {it.label for it in findings.indications} - SOUND_LABELS - {UNKNOWN}
    return labels == {CHANGE}


def _described(findings: Findings) -> str:
    return "; ".join(findings.reasons) or "damage was found"


def _measures(outcomes: Sequence[Outcome], taken_as_healthy: bool) -> dict[str, float]:
    """The threshold is the index at which a residual of this shape would count as a change."""
    changes = [it.change for it in outcomes if it.change]
    if not changes:
        return {}
    measures = {"index": max(it.index for it in changes)}
    judged = [it.change for it in outcomes if it.change and not it.doubt]
    if judged and not taken_as_healthy:
        loudest = max(judged, key=lambda it: it.excess)
        measures["threshold"] = max(measures["index"], 1e-9) / max(loudest.excess, 1e-6)
        if loudest.excess > 1:
            measures["change_at_us"] = loudest.peak_s * 1e6
    return measures


def _measured(verdict: Verdict, measures: dict[str, float]) -> Verdict:
    return verdict.model_copy(update={"measures": verdict.measures | measures})


def _doubted(verdict: Verdict, doubt: str | None) -> Verdict:
    if doubt is None or verdict.severity > 1:
        return verdict
    return verdict.model_copy(update={"label": UNKNOWN, "confidence": 0.0, "reason": doubt})


def _doubts(waveforms: Sequence[Waveform], evidence: Evidence) -> list[str]:
    """A waveform that was bad in itself is the kind's to report."""
    good = [it for it, of in zip(evidence.outcomes, waveforms, strict=True) if not of.quality.fault]
    counts = Counter(it.doubt for it in good if it.doubt)
    doubts = []
    if counts.total() > _MOST_UNJUDGED * len(waveforms):
        doubts += [f"{count} waveforms not compared: {why}" for why, count in counts.most_common()]
    elif good and not any(it.change for it in good):
        doubts.append("the baseline has none of these paths")
    if len(evidence.missing) > _MOST_UNJUDGED * len(waveforms):
        doubts.append(f"the scan lacks the baseline's {_named(evidence.missing)}")
    return doubts


def _sensors(failed: dict[str, str], paths: set[str]) -> dict[str, str]:
    """Blames an end, such as T1 of T1-T7, if all its paths have failed; else each path."""
    if len(paths) > 1 and len(failed) == len(paths):
        return {"every path": next(iter(failed.values()))}
    working = {end for path in paths - failed.keys() for end in path.split("-")}
    shared = Counter(end for path in failed for end in set(path.split("-")) - working)
    blamed = {}
    for path, fault in failed.items():
        end = max(path.split("-"), key=shared.__getitem__)
        blamed[end if shared[end] > 1 else path] = fault
    return blamed


def _named(paths: Collection[str]) -> str:
    names = sorted(paths)
    more = f" and {len(names) - _PATHS_NAMED} more" if len(names) > _PATHS_NAMED else ""
    return f"path{'s' * (len(names) > 1)} {', '.join(names[:_PATHS_NAMED])}{more}"
