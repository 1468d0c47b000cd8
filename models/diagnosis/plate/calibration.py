"""What a pristine path looks like in this scan, and how far a path is from a prediction.

Temperature and rolling tolerance move A1 as much as damage does, so the thickness to undo is fitted
to the scan itself, along with the spectrum of the laser and probe and the scatter between paths.
"""

from dataclasses import dataclass

import numpy as np

from ...schema import Complexes, Flags, Floats
from .inputs import PlateInputs, unit

# With fewer paths, a damaged one could pass for the pristine reference.
FEWEST_PATHS = 15
LEAST_IN_GATE = 0.25
_THICKNESS_TRIALS = np.arange(0.86, 1.16, 0.004)
_DELAY_PERIODS = np.arange(-12, 12.1, 0.5)
_LEAST_COHERENCE = 0.22
# Least and most. Beyond the most, the scatter may be damage, and must not excuse it.
_SHAPE_SCATTER = (0.03, 0.3)
_PHASE_SCATTER_RAD = (0.08, 0.35)
_SHAPE_FREEDOM = 6.0
_OUTLIER_MISFIT = 30.0
_UNEXPLAINED_MISFIT = 40.0
_LEAST_AGREEMENT = 0.55


@dataclass(frozen=True)
class Calibration:
    thickness_mm: float
    """The thickness at 20 C that best explains the paths."""
    reference: Complexes
    """A pristine path's compensated spectrum: the laser, the probe and the cabling."""
    coherence: float
    """Near 1 when the paths compress to one pulse, near 0 when this is not the stated plate."""
    shape_scatter: float
    """The share of a typical path's energy that the prediction leaves over."""
    phase_scatter_rad: float

    @property
    def fits(self) -> bool:
        return self.coherence >= _LEAST_COHERENCE

    @property
    def is_noisy(self) -> bool:
        return (
            self.shape_scatter > _SHAPE_SCATTER[1] or self.phase_scatter_rad > _PHASE_SCATTER_RAD[1]
        )

    @property
    def weights(self) -> tuple[float, float]:
        """Of the leftover energy and of the squared phase, in `misfit`."""
        return (
            _SHAPE_FREEDOM / float(np.clip(self.shape_scatter, *_SHAPE_SCATTER)),
            1 / float(np.clip(self.phase_scatter_rad, *_PHASE_SCATTER_RAD)) ** 2,
        )

    def misfit(self, agreement: Complexes) -> Floats:
        """Like a chi-square. Coupling scales a path freely, but turns its phase only a little."""
        shape, phase = self.weights
        return np.asarray(shape * (1 - np.abs(agreement) ** 2) + phase * np.angle(agreement) ** 2)

    def explains(self, agreement: Complexes) -> Flags:
        alike = np.abs(agreement) > _LEAST_AGREEMENT
        return np.asarray(alike & (self.misfit(agreement) < _UNEXPLAINED_MISFIT))


def agreement_of(spectra: Complexes, predicted: Complexes) -> Complexes:
    """1 for a path that is exactly as predicted."""
    return np.asarray((unit(spectra) * unit(predicted).conj()).sum(axis=-1))


def robust_cost(misfit: Floats) -> Floats:
    """Grows only slowly for a path that is far off, so that a few cannot steer a fit."""
    return np.asarray(_OUTLIER_MISFIT * np.log1p(misfit / _OUTLIER_MISFIT))


def robust_weight(misfit: Floats) -> Floats:
    return np.asarray(1 / (1 + misfit / _OUTLIER_MISFIT))


def calibrate(inputs: PlateInputs, spectra: Complexes, lengths_mm: Floats) -> Calibration:
    trials_mm = inputs.settings.thickness_mm * _THICKNESS_TRIALS
    some = slice(None, None, 1 + len(spectra) // 250)
    means = [
        inputs.compensated(spectra[some], lengths_mm[some], it).mean(axis=0) for it in trials_mm
    ]
    best_mm = float(trials_mm[np.argmax(_compression(inputs, np.array(means)))])
    return recalibrate(inputs, spectra, lengths_mm, best_mm, np.ones_like(spectra))


def recalibrate(
    inputs: PlateInputs,
    spectra: Complexes,
    lengths_mm: Floats,
    thickness_mm: float,
    transmission: Complexes,
) -> Calibration:
    """From a thickness that is nearly right, allowing for what known damage does to each path."""
    trust: Floats = np.ones(len(spectra))
    for reach in (0.006, 0.003, 0.001):
        in_gate = inputs.in_gate(lengths_mm, thickness_mm)
        shape = unit(in_gate * transmission)
        power = trust @ np.abs(shape) ** 2
        power += 0.02 * power.max() + 1e-12
        weighted = trust[:, None] * shape.conj() * spectra
        trials_mm = thickness_mm * (1 + np.linspace(-reach, reach, 11))
        sums = np.array([inputs.compensated(weighted, lengths_mm, it).sum(0) for it in trials_mm])
        best = np.argmax((np.abs(sums) ** 2 / power).sum(axis=1))
        thickness_mm, reference = float(trials_mm[best]), unit(sums[best] / power)

        compensated = inputs.compensated(spectra, lengths_mm, thickness_mm)
        agreement = agreement_of(compensated, shape * reference)
        undone = compensated * np.exp(-1j * np.angle(transmission)) * (in_gate > LEAST_IN_GATE)
        calibration = Calibration(
            thickness_mm,
            reference,
            float(_compression(inputs, undone.mean(axis=0))),
            float(np.median(1 - np.abs(agreement) ** 2)),
            float(1.48 * np.median(np.abs(np.angle(agreement)))),
        )
        trust = robust_weight(calibration.misfit(agreement)) ** 3
    return calibration


def _compression(inputs: PlateInputs, spectra: Complexes) -> Floats:
    """The height of the pulse that they make near time zero: 1 for a flat spectrum of unit norm.

    Mere agreement between paths would not do: paths of one length agree on any plate.
    """
    frequency_hz = inputs.frequency_hz
    turns = np.exp(2j * np.pi * np.outer(frequency_hz / frequency_hz.mean(), _DELAY_PERIODS))
    return np.asarray(np.abs(spectra @ turns).max(axis=-1) / np.sqrt(len(frequency_hz)))
