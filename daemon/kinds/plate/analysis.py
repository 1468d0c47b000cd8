"""An LW-CSC verdict for each path, then the damage image."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import cast

import numpy as np

from ....models.diagnosis.plate.image import Grid, Segment, coverage, damage_image
from ....models.diagnosis.plate.inputs import Calibration
from ....models.networks.classifier import load_weights, probabilities
from ....models.networks.mlista import Architecture, MlIsta
from ....models.schema import Complexes
from ...records import (
    UNKNOWN,
    Comparison,
    Conclusion,
    Findings,
    Indication,
    Map,
    Step,
    Target,
    Verdict,
    Waveform,
)
from .model import inputs_for, model_for
from .station import PlateStation

# With fewer paths, a damaged one could pass for the pristine reference.
_FEWEST_PATHS = 15
_LEAST_COHERENCE = 0.3
_LEAST_COVERAGE = 0.9
_MOST_UNKNOWN = 0.02
_PATHS_FOR_AN_INDICATION = 3


class PlateAnalysis:
    calibration_waveforms = _FEWEST_PATHS

    def __init__(self, station: PlateStation) -> None:
        self._station = station
        self._inputs = inputs_for(station)
        model = model_for(station, self._inputs)
        self.model_sha256 = model.sha256
        self._labels = model.card.labels
        self._network = MlIsta(Architecture.model_validate(model.card.architecture))
        load_weights(self._network, model.weights)

    def check(self, step: Step) -> None:
        rate_hz = self._inputs.settings.sample_rate_hz
        if not math.isclose(step.time.sample_rate_hz, rate_hz, rel_tol=1e-5):
            raise ValueError(
                f"it is sampled at {step.time.sample_rate_hz:g} Hz, but the model is made for "
                f"{rate_hz:g} Hz; set acquisition.sample_rate_hz to match and train a model"
            )
        for target in step.targets:
            opens_s, closes_s = self._inputs.gate_s(_length_mm(target))
            if opens_s < step.time.t0_s or closes_s > step.time.end_s:
                raise ValueError(
                    f"its A1 gate runs from {opens_s * 1e6:.0f} to {closes_s * 1e6:.0f} us, but "
                    f"the record from {step.time.t0_s * 1e6:.0f} to {step.time.end_s * 1e6:.0f} "
                    "us; record more samples, or check the time origin"
                )

    def calibrate(self, waveforms: Sequence[Waveform]) -> Calibration | None:
        good = _good(waveforms)
        return self._inputs.calibrate(*self._spectra(good)) if len(good) >= _FEWEST_PATHS else None

    def judge(
        self, waveforms: Sequence[Waveform], calibration: Calibration | None
    ) -> list[Verdict]:
        if calibration is None or calibration.coherence < _LEAST_COHERENCE:
            doubt = (
                "the signals do not fit the plate in the station file"
                if calibration
                else f"fewer than {_FEWEST_PATHS} good paths to calibrate on"
            )
            return [Verdict.of(it, UNKNOWN, reason=it.quality.fault or doubt) for it in waveforms]

        good = _good(waveforms)
        pulses = self._inputs.pulses(*self._spectra(good), calibration) if good else None
        scores = iter(() if pulses is None else probabilities(self._network, pulses))
        verdicts = []
        for waveform in waveforms:
            if waveform.quality.fault:
                verdicts.append(Verdict.of(waveform, UNKNOWN, reason=waveform.quality.fault))
            else:
                score = next(scores)
                label = self._labels[score.argmax()]
                verdicts.append(Verdict.of(waveform, label, confidence=score.max()))
        return verdicts

    def conclude(self, waveforms: Sequence[Waveform], comparison: Comparison | None) -> Conclusion:
        calibration = self.calibrate(waveforms)
        verdicts = self.judge(waveforms, calibration)
        labelled = [
            (_ends_mm(it.target), v.label) for it, v in zip(waveforms, verdicts, strict=True)
        ]
        damaged = [path for path, label in labelled if label == "damaged"]
        judged = [path for path, label in labelled if label != UNKNOWN]

        grid = Grid.around([*self._station.paths.values(), *judged])
        image = damage_image(grid, damaged)
        covered = coverage(grid, judged)
        measures = {"coverage_percent": 100 * covered}
        damage, indications = [], []
        if image.max() >= _PATHS_FOR_AN_INDICATION:
            x_mm, y_mm = grid.peak_mm(image)
            indications.append(Indication(x_mm=x_mm, y_mm=y_mm, measures={"paths": image.max()}))
            damage.append(f"{len(damaged)} paths are damaged")
        if calibration and judged:
            measures["thickness_mm"] = calibration.thickness_mm
            damage += self._thickness_complaints(calibration.thickness_mm)

        doubts = _doubts(verdicts, covered)
        if damaged and not indications:
            doubts.append(f"{len(damaged)} paths are damaged, but they do not meet")
        findings = Findings(
            condition="damaged" if damage else "inconclusive" if doubts else "healthy",
            reasons=(*damage, *doubts),
            indications=tuple(indications),
            measures=measures,
        )
        x_mm_ends, y_mm_ends = ((axis[0], axis[-1]) for axis in (grid.x_mm, grid.y_mm))
        maps = {"damaged_paths": Map(x_mm=x_mm_ends, y_mm=y_mm_ends, values=image)}
        return Conclusion(findings=findings, verdicts=tuple(verdicts), maps=maps)

    def _thickness_complaints(self, fitted_mm: float) -> list[str]:
        """The calibration would otherwise hide a loss of wall over the whole plate."""
        change_percent = 100 * (fitted_mm / self._station.plate.thickness_mm - 1)
        if abs(change_percent) <= self._station.analysis.thickness_tolerance_percent:
            return []
        return [f"the mean thickness is {fitted_mm:.3f} mm, {change_percent:+.1f} % from nominal"]

    def _spectra(self, waveforms: Sequence[Waveform]) -> tuple[Complexes, list[float]]:
        lengths_mm = [_length_mm(waveform.target) for waveform in waveforms]
        spectra = [
            self._inputs.spectrum(waveform.volts, waveform.time, length_mm)
            for waveform, length_mm in zip(waveforms, lengths_mm, strict=True)
        ]
        return np.array(spectra), lengths_mm


def _doubts(verdicts: Sequence[Verdict], covered: float) -> list[str]:
    unknown = Counter(verdict.reason for verdict in verdicts if verdict.label == UNKNOWN)
    doubts = []
    if unknown.total() > _MOST_UNKNOWN * len(verdicts):
        doubts += [f"{count} paths not judged: {why}" for why, count in unknown.most_common()]
    if covered < _LEAST_COVERAGE:
        doubts.append(f"the judged paths cover only {covered:.0%} of the scanned area")
    return doubts


def _good(waveforms: Sequence[Waveform]) -> list[Waveform]:
    return [waveform for waveform in waveforms if not waveform.quality.fault]


def _ends_mm(target: Target) -> Segment:
    return cast(Segment, (target.tx_mm, target.rx_mm))


def _length_mm(target: Target) -> float:
    return math.dist(*_ends_mm(target))
