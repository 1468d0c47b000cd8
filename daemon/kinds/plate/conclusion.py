"""A plate scan's condition, indications and maps, from its final verdicts and fitted damage."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from ....models.diagnosis.plate.coverage import COVERED, Coverage
from ....models.diagnosis.plate.image import Grid
from ....models.diagnosis.plate.inputs import as_places, lengths_of
from ....models.diagnosis.plate.inversion import WallLoss
from ....models.diagnosis.plate.sensitivity import sensitivity_of
from ....models.diagnosis.plate.sizing import Damage
from ....models.schema import Complexes, Floats
from ...records import UNKNOWN, Conclusion, Findings, Indication, Map, Verdict, Waveform
from .model import DAMAGED
from .station import PlateStation, ends_of
from .thickness import thickness_complaints, thickness_doubts, thickness_measures

UNEXPLAINED = "neither a pristine plate nor the indications explain it"
_AT_LEAST = "at least {:.2g} mm, and may go right through"
_LOWER_BOUND = "too deep or narrow for A1 to sound: the depth is a lower bound"
_NOISY = (
    "the paths scatter too much to rule out damage; check the coupling, the positions "
    "and `acquisition.trigger.delay_s`"
)

# About a wavelength of A1: 10 mm in the paper's plate.
_PATH_WIDTH_THICKNESSES = 5.6
_MOST_UNKNOWN, _MOST_UNEXPLAINED = 0.02, 0.005


def conclusion_of(
    station: PlateStation,
    waveforms: Sequence[Waveform],
    verdicts: Sequence[Verdict],
    fit: WallLoss | None,
    damages: Sequence[Damage],
    baseline: dict[str, float],
) -> Conclusion:
    ends_mm = as_places([ends_of(waveform.target, station.paths) for waveform in waveforms])
    labels = np.array([verdict.label for verdict in verdicts], str)
    coverage = Coverage(
        lines_mm=np.unique(np.r_[as_places(list(station.paths.values())), ends_mm]),
        judged_mm=ends_mm[labels != UNKNOWN],
        width_mm=_PATH_WIDTH_THICKNESSES * station.plate.thickness_mm,
    )
    maps = _maps(station, coverage, ends_mm[labels == DAMAGED], fit)
    measures = {
        "coverage_percent": round(coverage.percent(), 1),
        "plate_coverage_percent": round(100 * (maps["coverage_paths"].values >= COVERED).mean(), 1),
    }
    judged = {it.path for it in verdicts if it.label != UNKNOWN} & station.paths.keys()
    if judged:  # a recording may name its paths otherwise
        measures["layout_judged_percent"] = round(100 * len(judged) / len(station.paths), 1)
    indications = tuple(_indication(damage, ends_mm) for damage in damages)
    complaints = [
        f"a patch {it.diameter_mm:.0f} mm across at ({it.centre_mm.real:z.0f}, "
        f"{it.centre_mm.imag:z.0f}) mm is thinner by "
        + (_AT_LEAST if it.depth_is_least else "{:.2g} mm").format(it.depth_mm)
        for it in damages
    ]
    doubts = _path_doubts(verdicts, found=bool(damages))
    if measures["coverage_percent"] < station.analysis.least_coverage_percent:
        covered = measures["coverage_percent"]
        doubts.append(f"the judged paths cover only {covered:.0f}% of the scanned area")
    if fit and damages and not fit.is_complete:
        doubts.append("the indications do not explain the scan; the loss may be wider or deeper")
    if fit and fit.survey.calibration.is_noisy:
        doubts.append(_NOISY)
    if fit and lengths_of(fit.survey.ends_mm).std() < fit.survey.wavelength_mm / 4:
        doubts.append("the paths are too alike in length to measure the mean thickness")
    elif fit:
        measures |= thickness_measures(station, waveforms, fit)
        complaints += thickness_complaints(station, measures, baseline)
        doubts += [] if complaints else thickness_doubts(station, measures)
    if fit and not (complaints or doubts):
        measures |= (least := _sensitivity(fit, coverage))
        if not least:
            doubts.append(
                "the paths are too few to show even a large hole everywhere; add positions"
            )
    findings = Findings(
        condition="damaged" if complaints else "inconclusive" if doubts else "healthy",
        reasons=(*complaints, *doubts),
        indications=indications,
        measures=measures,
    )
    return Conclusion(findings=findings, maps=maps)


def _indication(damage: Damage, ends_mm: Complexes) -> Indication:
    note = _LOWER_BOUND if damage.depth_is_least else None
    return Indication(
        label="wall_loss",
        x_mm=round(damage.centre_mm.real, 1),
        y_mm=round(damage.centre_mm.imag, 1),
        diameter_mm=round(damage.diameter_mm, 1),
        depth_mm=round(damage.depth_mm, 4),
        note=note,
        measures={
            "span_mm": round(damage.span_mm, 1),
            "crossing_paths": (damage.clearance_mm(ends_mm) < 0).sum(),
        },
    )


def _path_doubts(verdicts: Sequence[Verdict], found: bool) -> list[str]:
    unknown = Counter(verdict.reason for verdict in verdicts if verdict.label == UNKNOWN)
    shares = np.divide([unknown.total(), unknown[UNEXPLAINED]], max(len(verdicts), 1))
    doubts = []
    if (shares > [_MOST_UNKNOWN, _MOST_UNEXPLAINED]).any():
        doubts += [f"{count} paths not judged: {why}" for why, count in unknown.most_common()]
    if not found and (damaged := sum(verdict.label == DAMAGED for verdict in verdicts)):
        doubts.append(f"{damaged} paths look damaged, but no loss of wall accounts for them")
    return doubts


def _sensitivity(fit: WallLoss, coverage: Coverage) -> dict[str, float]:
    least = sensitivity_of(fit.survey, coverage.trial_places_mm())
    sizes_mm = {
        "detectable_patch_diameter_mm": least.patch_depth_mm and least.patch_diameter_mm,
        "detectable_patch_depth_mm": least.patch_depth_mm and round(least.patch_depth_mm, 3),
        "detectable_hole_diameter_mm": least.pit_diameter_mm and round(least.pit_diameter_mm, 1),
    }
    return {name: size_mm for name, size_mm in sizes_mm.items() if size_mm}


def _maps(
    station: PlateStation, coverage: Coverage, damaged_mm: Complexes, fit: WallLoss | None
) -> dict[str, Map]:
    """Coverage spans the whole plate, because no path sees what lies beyond the lines."""
    corner_mm = complex(*station.plate.size_mm) / 2
    corners_mm = np.r_[coverage.lines_mm, -corner_mm, corner_mm]
    plate = Grid.around(corners_mm, max(station.plate.size_mm) / 100)
    fine, coarse = coverage.grid(160), coverage.grid(80)
    return ({"wall_loss_mm": _map(fine, fit.map_mm(fine))} if fit else {}) | {
        "coverage_paths": _map(plate, coverage.paths_near(plate)),
        "damaged_paths": _map(coarse, coarse.path_image(damaged_mm, coverage.width_mm)),
    }


def _map(grid: Grid, values: Floats) -> Map:
    return Map(x_mm=tuple(grid.x_mm[[0, -1]]), y_mm=tuple(grid.y_mm[[0, -1]]), values=values)
