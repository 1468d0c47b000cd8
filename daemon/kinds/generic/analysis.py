"""Quality, first arrivals and change: all that can be said without knowing the material."""

import math
from collections import Counter
from collections.abc import Sequence

from ....models.signal.arrivals import first_arrival_s, occupied_band_hz
from ...monitoring.coverage import record_coverage
from ...records import UNKNOWN, Comparison, Conclusion, Findings, Step, Verdict, Waveform
from .station import GenericStation

_NO_STATION = "no station file says what the structure is"
_NO_BASELINE = f"{_NO_STATION}, and there is no baseline"
_NOT_COMPARED = "not comparable with the baseline"
# A scan that could miss a new echo of this share of the largest rules out nothing of use.
_WORST_DETECTABLE_PERCENT = 50


class GenericAnalysis:
    model_sha256 = None
    calibration_waveforms = 0

    def __init__(self, station: GenericStation) -> None:
        """There is nothing to know."""

    def check(self, step: Step) -> None:
        """Any record will do."""

    def calibrate(self, waveforms: Sequence[Waveform]) -> None:
        return None

    def judge(self, waveforms: Sequence[Waveform], calibration: None) -> list[Verdict]:
        return [
            Verdict.of(waveform, UNKNOWN, reason=fault)
            if (fault := waveform.quality.fault)
            else Verdict.of(waveform, UNKNOWN, reason=_NO_STATION, measures=_arrival(waveform))
            for waveform in waveforms
        ]

    def conclude(self, waveforms: Sequence[Waveform], comparison: Comparison | None) -> Conclusion:
        verdicts = self.judge(waveforms, None)
        if comparison is None:
            findings = Findings(condition="inconclusive", reasons=(_NO_BASELINE,))
            return Conclusion(findings=findings, verdicts=tuple(verdicts))
        coverage, by_path = record_coverage(waveforms, comparison)
        for number, (waveform, verdict) in enumerate(zip(waveforms, verdicts, strict=True)):
            if comparison.residuals[number] is not None:
                label = "changed" if comparison.changed[number] else "pristine"
                measures = verdict.measures | by_path.get(verdict.path, {})
                judged = {"label": label, "reason": None, "measures": measures}
                verdicts[number] = verdict.model_copy(update=judged)
            elif not waveform.quality.fault:
                verdicts[number] = verdict.model_copy(update={"reason": _NOT_COMPARED})
        unjudged = Counter(it.reason for it in verdicts if it.label == UNKNOWN)
        doubts = [f"{count} waveforms not judged: {why}" for why, count in unjudged.items()]
        if (percent := coverage.get("detectable_percent", 0)) > _WORST_DETECTABLE_PERCENT:
            doubts.append(
                f"a new echo under {percent:.0f} % of the largest could go unseen; average more "
                "shots, or extend the baseline with scans like this one"
            )
        findings = Findings(
            condition="inconclusive" if doubts else "healthy",
            reasons=tuple(doubts),
            measures=coverage,
        )
        return Conclusion(findings=findings, verdicts=tuple(verdicts))


def _arrival(waveform: Waveform) -> dict[str, float]:
    band_hz = occupied_band_hz(waveform.volts, waveform.time.sample_rate_hz)
    arrival_s = first_arrival_s(waveform.volts, waveform.time, band_hz)
    measures = {"arrival_us": arrival_s * 1e6}
    target = waveform.target
    if target.tx_mm and target.rx_mm and arrival_s > 0:
        measures["velocity_m_per_s"] = math.dist(target.tx_mm, target.rx_mm) / 1000 / arrival_s
    return measures
