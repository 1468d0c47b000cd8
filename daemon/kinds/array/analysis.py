"""Images what changed since the baseline, and names the region of what it finds."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ....models.diagnosis.array.echoes import Echoes
from ....models.diagnosis.array.images import Imager, Scatterer
from ....models.diagnosis.array.layout import Layout
from ....models.diagnosis.array.sensitivity import sensitivity_of
from ....models.schema import Floats
from ...records import (
    CHANGE,
    UNKNOWN,
    Comparison,
    Concern,
    Conclusion,
    Findings,
    Indication,
    Map,
    Step,
    Verdict,
    Waveform,
)
from .coverage import coverage_doubt, layout_doubt
from .model import namer_for
from .scans import Compared, ScanReader
from .station import ArrayStation

_NO_BASELINE = (
    "an array is judged against a baseline, and this series has none; scan the healthy plate a few "
    "times and choose those scans with `toneburst baseline set`, or replay with --baseline-scans"
)
_MISFIT = "the direct waves do not fit the station's `composite` and `array.transducers`"
_LEAST_WAVEFORM_SHARE = 0.9
_MOST_MISFIT = 0.6
# A damage of several wavelengths may not focus, but it changes its paths by more than this.
_GROSS_CHANGE, _GROSS_PATHS = 0.3, 3


class ArrayAnalysis:
    calibration_waveforms = 0

    def __init__(self, station: ArrayStation) -> None:
        self._layout = station.layout
        self._confirm_scans = station.monitoring.confirm_scans
        self._namer = namer_for(station)
        self.model_sha256 = self._namer.sha256 if self._namer else None
        self._reader = ScanReader(self._layout)
        self._imager = Imager(self._layout, self._reader.finder)

    @cached_property
    def _layout_doubts(self) -> tuple[str, ...]:
        doubt = layout_doubt(self._layout, self._reader.finder, self._imager)
        return (doubt,) if doubt else ()

    def check(self, step: Step) -> None:
        if any(map(self._reader.place, step.targets)):
            self._reader.check(step.time)

    def calibrate(self, waveforms: Sequence[Waveform]) -> None:
        return None

    def judge(self, waveforms: Sequence[Waveform], calibration: None) -> list[Verdict]:
        return _unjudged(waveforms, "it is compared with the baseline when the scan closes")

    def conclude(self, waveforms: Sequence[Waveform], comparison: Comparison | None) -> Conclusion:
        if comparison is None:
            findings = Findings(
                condition="inconclusive", reasons=(*self._layout_doubts, _NO_BASELINE)
            )
            return Conclusion(
                findings=findings, verdicts=tuple(_unjudged(waveforms, "no baseline"))
            )
        reader = self._reader
        compared = reader.compare(
            reader.spectra(waveforms), reader.spectra(waveforms, comparison.nearest)
        )
        # Those without a usable path have an alarm already.
        concerns = tuple(
            Concern(
                category="equipment",
                key=f"sensor:{name}",
                message=_failure(name, gain),
                scans=self._confirm_scans,
            )
            for name, gain in compared.failed.items()
            if gain is not None
        )
        doubts = [_failure(*it) for it in compared.failed.items()]
        doubts += self._layout_doubts or _doubts(self._layout, waveforms, compared)
        if (echoes := compared.echoes) is None or echoes.misfit > _MOST_MISFIT:
            findings = Findings(condition="inconclusive", reasons=tuple(doubts))
            verdicts = _unjudged(waveforms, doubts[-1])
            return Conclusion(findings=findings, verdicts=tuple(verdicts), concerns=concerns)

        focus, scatterers = self._imager.delay_and_sum(echoes)
        gross = int(np.count_nonzero(echoes.change > _GROSS_CHANGE)) >= _GROSS_PATHS
        flagged = [it for it, flag in zip(waveforms, comparison.changed, strict=True) if flag]
        changed = {it.target.path for it in flagged if not _failed_end(it, compared)}
        found = scatterers if scatterers[0].sharp or (gross and changed) else []
        if not found and (changed or gross):
            doubts.append("the signals differ from the baseline, but no one place explains it")
        maps = self._maps(focus, echoes)
        measures = {
            "contrast": scatterers[0].contrast,
            "slowness_percent": 100 * float(echoes.slowness.excess[0]),
        }
        # Any damage's own echoes would count as noise, and understate what could be seen.
        if not (found or doubts):
            least = sensitivity_of(self._layout, self._imager, echoes)
            maps["coverage"] = Map(x_mm=least.x_mm, y_mm=least.y_mm, values=1.0 * least.covered)
            measures["coverage_percent"] = round(100 * least.share, 1)
            measures["plate_coverage_percent"] = round(100 * float(least.covered.mean()), 1)
            if doubt := coverage_doubt(least):
                doubts.append(doubt)
            else:
                measures["detectable_new_damage_mm"] = round(least.diameter_mm, 1)
        indications = tuple(self._indication(it, echoes, gross, it is not found[0]) for it in found)
        damage = [f"damage at ({it.x_mm:.0f}, {it.y_mm:.0f}) mm" for it in indications]
        findings = Findings(
            condition="damaged" if found else "inconclusive" if doubts else "healthy",
            reasons=(*damage, *doubts),
            indications=indications,
            measures=measures,
        )
        return Conclusion(
            findings=findings,
            verdicts=tuple(
                self._verdict(it, compared, echoes, found, changed, residual is not None)
                for it, residual in zip(waveforms, comparison.residuals, strict=True)
            ),
            maps=maps,
            concerns=concerns,
        )

    def _maps(self, focus: Floats, echoes: Echoes) -> dict[str, Map]:
        width_mm, height_mm = self._layout.laminate.size_mm
        return {
            name: Map(x_mm=(0, width_mm), y_mm=(0, height_mm), values=image)
            for name, image in (("delay_and_sum", focus), ("rapid", self._imager.rapid(echoes)))
        }

    def _indication(
        self, found: Scatterer, echoes: Echoes, gross: bool, further: bool
    ) -> Indication:
        """A region is named only where the network and the image agree."""
        notes, confidence = [], None
        if self._namer:
            chances, inside = self._namer.chances(echoes), self._namer.around(found.at_mm)
            named = max(chances, key=chances.__getitem__)
            if named in inside:
                notes.append(f"in {named}")
                confidence = chances[named]
            elif inside:
                notes.append(f"the image puts it in {inside[0]}, but the network names {named}")
            else:
                notes.append("outside the regions")
        if further:
            notes.append("it may be only the first one's echo from an edge")
        if gross:
            notes.append("the change is large, so this may be only the rim of the damage")
        return Indication(
            label=CHANGE,
            confidence=confidence,
            x_mm=found.at_mm[0],
            y_mm=found.at_mm[1],
            note="; ".join(notes) or None,
            measures={"contrast": found.contrast},
        )

    def _verdict(
        self,
        waveform: Waveform,
        compared: Compared,
        echoes: Echoes,
        found: Sequence[Scatterer],
        changed: set[str],
        has_baseline: bool,
    ) -> Verdict:
        """A path is damaged if a damage lies in its ellipse; its echoes reach every path."""
        if reason := _failed_end(waveform, compared) or waveform.quality.fault:
            return Verdict.of(waveform, UNKNOWN, reason=reason)
        if not has_baseline:
            return Verdict.of(
                waveform, UNKNOWN, reason="the baseline has nothing to compare it with"
            )
        place = self._reader.place(waveform.target)
        measures = {"change_percent": 100 * float(echoes.change[place[0]])} if place else {}
        if not found and waveform.target.path in changed:
            reason = "it differs from the baseline"
            return Verdict.of(waveform, UNKNOWN, reason=reason, measures=measures)
        ends_mm = [self._layout.transducers_mm[name] for name in waveform.target.path.split("-")]
        if any(it.shades(*ends_mm) for it in found):
            reason = "the image shows damage on or beside it"
            return Verdict.of(waveform, "damaged", confidence=1, reason=reason, measures=measures)
        return Verdict.of(waveform, "pristine", confidence=1, measures=measures)


def _unjudged(waveforms: Sequence[Waveform], reason: str) -> list[Verdict]:
    return [Verdict.of(it, UNKNOWN, reason=it.quality.fault or reason) for it in waveforms]


def _failure(name: str, gain: float | None) -> str:
    state = "has no usable path" if gain is None else f"gives {gain:.0%} of its baseline's signal"
    return f"transducer {name} {state}; check its bond, cable and relays"


def _failed_end(waveform: Waveform, compared: Compared) -> str | None:
    ends = [name for name in waveform.target.path.split("-") if name in compared.failed]
    return _failure(ends[0], compared.failed[ends[0]]) if ends else None


def _doubts(layout: Layout, waveforms: Sequence[Waveform], compared: Compared) -> list[str]:
    if compared.echoes is None:
        faults = Counter(it.quality.fault for it in waveforms if it.quality.fault)
        counts = "".join(f"; {count} waveforms: {why}" for why, count in faults.most_common())
        return [f"too few paths are left to compare with the baseline{counts}"]
    if compared.echoes.misfit > _MOST_MISFIT:
        return [_MISFIT]
    if not compared.echoes.slowness.in_range:
        return [f"{_MISFIT}: their speed is too far from the stated one"]
    if (
        compared.waveform_share < _LEAST_WAVEFORM_SHARE
        or (layout.imaged & ~compared.echoes.usable).any()
    ):
        return [f"only {compared.waveform_share:.0%} of the waveforms could be compared"]
    return []
