"""A wall that thickens evenly from one side of the scan to the other.

A taper of 1 % turns A1's phase by several radians, and would otherwise be taken for patches.
"""

from dataclasses import dataclass

import numpy as np

from ...physics.lamb import LambMode
from ...schema import Complexes, Floats
from .inputs import lengths_of
from .survey import Survey

# Of the wall, between the middle of the scan and the path that is furthest from it.
_TRIAL_SHARES = np.linspace(-0.045, 0.045, 91)
_NUDGE = 1e-5


@dataclass(frozen=True)
class Taper:
    middle_mm: complex
    gradient: complex
    """In mm of wall for each mm along x, and i times that along y."""

    def loss_mm(self, places_mm: Complexes) -> Floats:
        return np.asarray(-((places_mm - self.middle_mm) * np.conj(self.gradient)).real)

    def transmission(self, mode: LambMode, frequency_hz: Floats, ends_mm: Complexes) -> Complexes:
        """Each path is as thick as its middle."""
        loss_mm = self.loss_mm(ends_mm.mean(axis=1))[:, None]
        squared = mode.thinned_wavenumber_squared(frequency_hz, loss_mm)
        change = np.sqrt(np.maximum(squared, 0)) - mode.wavenumber(frequency_hz)
        return np.asarray(np.exp(-1j * lengths_of(ends_mm)[:, None] * change))

    def across(self, survey: Survey) -> Complexes:
        return self.transmission(survey.mode, survey.frequency_hz, survey.ends_mm)

    def refined(self, survey: Survey) -> tuple["Taper", float]:
        """And what that gains. The survey's paths have had this taper undone."""
        scale = survey.mode.thickness_mm / float(lengths_of(survey.ends_mm).mean())

        def further(values: Floats) -> Complexes:
            return Taper(self.middle_mm, scale * complex(*values)).across(survey)

        def slopes_of(values: Floats, transmission: Complexes) -> Complexes:
            nudged = np.dstack([further(it) for it in values + _NUDGE * np.eye(2)])
            return np.asarray((nudged - transmission[..., None]) / _NUDGE)

        values, cost = survey.descend(further, slopes_of, np.zeros(2), steps=4)
        better = Taper(self.middle_mm, self.gradient + scale * complex(*values))
        return better, float(survey.costs().sum() - cost)


def likeliest_taper(survey: Survey) -> Taper:
    """The trial that brings the paths most into step, whatever the probe's spectrum."""
    middles_mm = survey.ends_mm.mean(axis=1)
    middle_mm = complex(middles_mm.mean())
    offsets_mm = middles_mm - middle_mm
    wall_mm = survey.mode.thickness_mm
    trials = _TRIAL_SHARES * wall_mm / max(np.abs(offsets_mm).max(), survey.wavelength_mm)
    thinned = survey.mode.thinned_wavenumber_squared(survey.frequency_hz, _NUDGE * wall_mm)
    lag_per_mm = (survey.wavenumber - np.sqrt(np.maximum(thinned, 0))) / (_NUDGE * wall_mm)
    turning = np.outer(lag_per_mm, lengths_of(survey.ends_mm))
    phases_rad = (
        (trials[:, None] * (turning * it)[:, None]).astype(np.float32)
        for it in (offsets_mm.real, offsets_mm.imag)
    )
    along_x, along_y = (np.cos(it) + 1j * np.sin(it) for it in phases_rad)
    weighted = (survey.measured * np.abs(survey.expected)).T.astype(np.complex64)
    in_step = (np.abs((along_x * weighted[:, None]) @ along_y.swapaxes(1, 2)) ** 2).sum(axis=0)
    # Paths that all run one way cannot tell a taper along them; the least one is taken.
    in_step = in_step * (1 - np.hypot(_TRIAL_SHARES[:, None], _TRIAL_SHARES))
    x, y = np.unravel_index(in_step.argmax(), in_step.shape)
    return Taper(middle_mm, complex(trials[x], trials[y]))
