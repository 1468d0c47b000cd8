"""Weighs the classifier's word on each path against the fitted damage."""

from collections.abc import Sequence

import numpy as np

from ...schema import Floats
from .calibration import agreement_of
from .inversion import WallLoss
from .sizing import Damage

_OUTLINE_ERROR_WAVELENGTHS = 0.06
# In log-odds. Far from any damage, a classifier that is very sure can still overrule the fit.
_CLASSIFIER_WEIGHT, _FIT_WEIGHT_FAR, _FIT_WEIGHT_NEAR = 0.5, 4.0, 9.0
_DISTURBED_MISFIT = 5.0


def damage_log_odds(fit: WallLoss, damages: Sequence[Damage], classifier: Floats) -> Floats:
    """That each path crosses a damage. Diffraction disturbs many that do not."""
    survey = fit.survey
    clearance_mm = np.full(len(classifier), np.inf)
    for damage in damages:
        clearance_mm = np.minimum(clearance_mm, damage.clearance_mm(survey.ends_mm))
    change = agreement_of(survey.expected * fit.transmission, survey.expected)
    disturbed = (survey.calibration.misfit(change) > _DISTURBED_MISFIT) | (clearance_mm < 0)
    limit = np.where(disturbed, _FIT_WEIGHT_NEAR, _FIT_WEIGHT_FAR)
    if fit.taper:  # the classifier takes it for damage
        tapered = agreement_of(survey.expected * fit.taper.across(survey), survey.expected)
        classifier = classifier * (survey.calibration.misfit(tapered) < 1)
    error_mm = _OUTLINE_ERROR_WAVELENGTHS * survey.wavelength_mm
    crossing = np.clip(-clearance_mm / error_mm, -limit, limit)
    return np.asarray(crossing + _CLASSIFIER_WEIGHT * np.clip(classifier, -12, 12))
