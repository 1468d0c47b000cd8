"""A verdict for each path as it comes; at the close, a fit of the damage to the whole scan."""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit

from ....models.diagnosis.plate.calibration import FEWEST_PATHS, Calibration
from ....models.diagnosis.plate.inputs import Traces
from ....models.diagnosis.plate.inversion import fit_wall_loss, fit_wide_loss
from ....models.diagnosis.plate.sizing import damages_in
from ....models.diagnosis.plate.survey import Survey
from ....models.diagnosis.plate.verdicts import damage_log_odds
from ....models.diagnosis.plate.views import network_inputs
from ....models.schema import Complexes, Flags, Floats
from ...records import UNKNOWN, Comparison, Conclusion, Step, Verdict, Waveform
from .conclusion import UNEXPLAINED, conclusion_of
from .model import DAMAGED, PRISTINE, is_good, model_for
from .station import PlateStation

_TOO_FEW = f"fewer than {FEWEST_PATHS} good paths to calibrate on"
_WRONG_PLATE = "no A1 wave fits the station file: the wall may be far thinner, or time zero wrong"
_DISTURBED = "it differs from a pristine path; the fit at the close will say why"


class PlateAnalysis:
    calibration_waveforms = FEWEST_PATHS

    def __init__(self, station: PlateStation) -> None:
        self._station = station
        self._model = model_for(station)
        self._inputs = self._model.inputs
        self.model_sha256: str | None = self._model.sha256

    def check(self, step: Step) -> None:
        for target in step.targets:
            self._model.check(target, step.time)

    def finish_loading(self) -> None:
        _ = self._model.network

    def calibrate(self, waveforms: Sequence[Waveform]) -> Calibration | None:
        return self._model.calibrate(*self._read(_in_order(waveforms)))

    def judge(
        self, waveforms: Sequence[Waveform], calibration: Calibration | None
    ) -> list[Verdict]:
        traces, spectra = self._read(waveforms)
        if not (calibration and calibration.fits and traces.volts):
            doubt = _WRONG_PLATE if calibration else _TOO_FEW
            return [Verdict.of(it, UNKNOWN, reason=it.quality.fault or doubt) for it in waveforms]
        survey = Survey.of(self._inputs, traces.ends_mm, spectra, calibration)
        log_odds = self._classifier(traces, spectra, calibration)
        as_expected = calibration.explains(survey.agreement())
        return self._verdicts(waveforms, survey, log_odds, as_expected, _DISTURBED)

    def conclude(self, waveforms: Sequence[Waveform], comparison: Comparison | None) -> Conclusion:
        ordered = _in_order(waveforms)
        traces, spectra = self._read(ordered)
        calibration, fit, damages = self._model.calibrate(traces, spectra), None, []
        if calibration:
            fit_loss = fit_wall_loss if calibration.fits else fit_wide_loss
            fit = fit_loss(self._inputs, traces.ends_mm, spectra, calibration)
        if fit:
            damages = damages_in(fit)
            classifier = self._classifier(traces, spectra, fit.survey.calibration)
            log_odds = damage_log_odds(fit, damages, classifier)
            explained = fit.survey.explained(fit.transmission)
            verdicts = self._verdicts(ordered, fit.survey, log_odds, explained, UNEXPLAINED)
        else:
            verdicts = self.judge(ordered, calibration)
        baseline = comparison.baseline_measures if comparison else {}
        conclusion = conclusion_of(self._station, ordered, verdicts, fit, damages, baseline)
        verdict_of = dict(zip(map(id, ordered), verdicts, strict=True))
        as_given = tuple(verdict_of[id(waveform)] for waveform in waveforms)
        return conclusion.model_copy(update={"verdicts": as_given})

    def _read(self, waveforms: Sequence[Waveform]) -> tuple[Traces, Complexes]:
        """The good ones, and their spectra."""
        traces = self._model.traces(list(filter(is_good, waveforms)))
        return traces, self._inputs.spectra(traces)

    def _classifier(self, traces: Traces, spectra: Complexes, calibration: Calibration) -> Floats:
        return self._model.log_odds(network_inputs(self._inputs, traces, spectra, calibration))

    def _verdicts(
        self,
        waveforms: Sequence[Waveform],
        survey: Survey,
        log_odds: Floats,
        as_expected: Flags,
        doubt: str,
    ) -> list[Verdict]:
        """The arrays cover the good waveforms. A path that is not as expected is never pristine."""
        misfits, chances = survey.calibration.misfit(survey.agreement()), expit(np.abs(log_odds))
        phases_rad, good = np.angle(survey.agreement()).tolist(), iter(range(len(log_odds)))
        verdicts = []
        for waveform in waveforms:
            if not is_good(waveform):
                verdicts.append(Verdict.of(waveform, UNKNOWN, reason=waveform.quality.fault))
                continue
            index = next(good)
            opens_s, closes_s = self._inputs.gate_s(abs(np.subtract(*survey.ends_mm[index])))
            measures = {
                "gate_start_us": round(opens_s * 1e6, 2),
                "gate_end_us": round(closes_s * 1e6, 2),
                "misfit": round(misfits[index], 1),
                "phase_rad": round(phases_rad[index], 3),
            }
            if log_odds[index] > 0 or as_expected[index]:
                label, confidence = DAMAGED if log_odds[index] > 0 else PRISTINE, chances[index]
                verdict = Verdict.of(waveform, label, confidence=confidence, measures=measures)
            else:
                verdict = Verdict.of(waveform, UNKNOWN, reason=doubt, measures=measures)
            verdicts.append(verdict)
        return verdicts


def _in_order(waveforms: Sequence[Waveform]) -> list[Waveform]:
    """So that not even rounding depends on the order of arrival."""
    return sorted(
        waveforms, key=lambda it: (it.target.path, it.target.channel, it.target.frequency_hz or 0)
    )
