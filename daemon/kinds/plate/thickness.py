"""The wall away from any indication. The calibration would otherwise hide a loss over all of it."""

from collections.abc import Sequence

import numpy as np

from ....models.diagnosis.plate.inversion import WallLoss
from ....models.physics.materials import REFERENCE_TEMPERATURE_C
from ...records import Waveform
from .station import PlateStation

Measures = dict[str, float]

_UNKNOWN_TEMPERATURE_SWING_C = 20
_MEAN, _THINNEST, _TEMPERATURE = "thickness_mm", "thin_side_mm", "thickness_measured_at_c"


def thickness_measures(
    station: PlateStation, waveforms: Sequence[Waveform], fit: WallLoss
) -> Measures:
    """The scan measures A1's cut-off, which is the shear velocity over twice the thickness."""
    material, apparent_mm = station.plate.material, fit.survey.calibration.thickness_mm
    known_c = [it.temperature_c for it in waveforms if it.temperature_c is not None]
    temperature_c = float(np.median(known_c or REFERENCE_TEMPERATURE_C))
    softening = material.at(temperature_c).shear_m_per_s / material.shear_m_per_s
    measures = {_MEAN: round(apparent_mm * softening, 4)}
    if fit.taper:
        loss_mm = float(fit.taper.loss_mm(fit.survey.ends_mm).max())
        measures[_THINNEST] = round(measures[_MEAN] - loss_mm, 4)
    return measures | {_TEMPERATURE: temperature_c} if known_c else measures


def thickness_complaints(
    station: PlateStation, measures: Measures, baseline: Measures
) -> list[str]:
    settings = station.analysis
    limits = {
        "nominal": ({_MEAN: station.plate.thickness_mm}, settings.thickness_tolerance_percent)
    }
    if _MEAN in baseline:
        swing_percent = _swing_percent(station, measures) + _swing_percent(station, baseline)
        tolerance_percent = settings.baseline_thickness_tolerance_percent + swing_percent
        limits["the baseline"] = (baseline, tolerance_percent)
    complaints = []
    for name, (expected, tolerance_percent) in limits.items():
        mean_percent = 100 * (measures[_MEAN] / expected[_MEAN] - 1)
        side_percent = 100 * (_thinnest_mm(measures) / _thinnest_mm(expected) - 1)
        if abs(mean_percent) > tolerance_percent:
            what = f"the mean thickness is {measures[_MEAN]:.3f} mm, {mean_percent:+.1f}"
            complaints.append(f"{what} % from {name}")
        elif side_percent < -tolerance_percent:
            what = f"the wall tapers to {_thinnest_mm(measures):.3f} mm, {side_percent:+.1f}"
            complaints.append(f"{what} % from {name}")
    return complaints


def thickness_doubts(station: PlateStation, measures: Measures) -> list[str]:
    """A warm plate seems thicker than it is."""
    loss_percent = 100 * (1 - _thinnest_mm(measures) / station.plate.thickness_mm)
    spare_percent = station.analysis.thickness_tolerance_percent - loss_percent
    if not 0 <= spare_percent < _swing_percent(station, measures):
        return []
    return [
        f"the wall seems {loss_percent:.1f} % thin, and is beyond its tolerance if the plate is "
        "warm; add a thermometer, or `temperature_c` to the manifest"
    ]


def _thinnest_mm(measures: Measures) -> float:
    return measures.get(_THINNEST, measures[_MEAN])


def _swing_percent(station: PlateStation, measures: Measures) -> float:
    """How far an unknown temperature can move the thickness."""
    swing_c = _UNKNOWN_TEMPERATURE_SWING_C * (_TEMPERATURE not in measures)
    return 100 * swing_c * abs(station.plate.material.shear_change_per_c)
