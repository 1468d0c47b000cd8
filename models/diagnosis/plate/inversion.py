"""From a scan's spectra to a map of wall loss: dishes one by one, then free-form relief."""

from dataclasses import dataclass, replace

import numpy as np

from ...schema import Complexes, Floats
from .calibration import Calibration, recalibrate
from .dishes import Dish, DishSearch, transmission_through, widest_dish_at
from .image import Grid, nearness
from .inputs import PlateInputs, lengths_of
from .relief import Relief, fit_relief
from .survey import Survey
from .taper import Taper, likeliest_taper

_MOST_DISHES = 6
_SETTLING_ROUNDS = 4
# In units of the cost, which is like a chi-square. Edge echoes make chance gains larger than that.
LEAST_GAIN = 80.0
# The fit to strong damage is never perfect, and what it leaves must not become further damage.
_LEAST_SHARE_OF_GAIN = 0.02
_LEAST_SUSPICION = 3.0
_WIDE_COHERENCE_RISE, _WIDE_LEAST_EXPLAINED = 1.3, 0.8
_MOST_LEFT_OVER = 0.05


@dataclass(frozen=True)
class WallLoss:
    survey: Survey
    """Calibrated with the damage allowed for. Its prediction is that of a pristine plate."""
    transmission: Complexes
    dishes: tuple[Dish, ...]
    relief: Relief | None
    taper: Taper | None = None
    """It has been taken out of the survey's paths."""

    @property
    def is_complete(self) -> bool:
        """Whether it accounts for nearly every path."""
        left_over = 1 - self.survey.explained(self.transmission).mean()
        return not self.survey.calibration.is_noisy and left_over <= _MOST_LEFT_OVER

    def map_mm(self, grid: Grid) -> Floats:
        loss_mm = np.zeros(grid.places_mm.shape)
        for dish in self.dishes:
            loss_mm += dish.loss_mm(grid.places_mm, grid.pixel_mm)
        if self.relief:
            loss_mm += self.relief.loss_mm(grid.places_mm)
        return np.asarray(np.clip(loss_mm, 0, self.survey.mode.thickness_mm))


def fit_wall_loss(
    inputs: PlateInputs, ends_mm: Complexes, spectra: Complexes, calibration: Calibration
) -> WallLoss:
    """The best of up to three accounts: patches in a flat wall, in a tapered one, or a wide one."""
    scan = _Scan(inputs, ends_mm, spectra)
    survey = Survey.of(inputs, ends_mm, spectra, calibration)
    fits = [scan.fitted(survey)]
    taper, level = scan.levelled(survey)
    as_level = replace(survey, calibration=level.calibration)
    if as_level.costs().sum() - level.costs().sum() > LEAST_GAIN:
        fits.append(replace(scan.without(taper, survey).fitted(level), taper=taper))
    if not any(it.is_complete for it in fits):
        places_mm = [it.centre_mm for it in fits[0].dishes] or _Suspects(survey).places_mm(survey)
        fits += [scan.fitted(survey, widest_dish_at(survey, it)) for it in places_mm[:2]]

    strictest = max((it.survey.calibration for it in fits), key=lambda it: np.prod(it.weights))

    def cost(fit: WallLoss) -> float:
        left = replace(fit.survey, calibration=strictest).costs(fit.transmission).sum()
        return float(left + LEAST_GAIN * (len(fit.dishes) + bool(fit.taper) + bool(fit.relief)))

    return min(fits, key=cost)


def fit_wide_loss(
    inputs: PlateInputs, ends_mm: Complexes, spectra: Complexes, calibration: Calibration
) -> WallLoss | None:
    """For a calibration that does not fit, which a loss under most of the paths can cause."""
    scan = _Scan(inputs, ends_mm, spectra)
    survey = Survey.of(inputs, ends_mm, spectra, calibration)
    for place_mm in [*_Suspects(survey).places_mm(survey), complex(ends_mm.mean())]:
        dish = widest_dish_at(survey, place_mm)
        allowed = scan.recalibrated(survey, dish.transmission(survey))
        if allowed.calibration.coherence > _WIDE_COHERENCE_RISE * calibration.coherence:
            fit = scan.fitted(allowed, dish)
            explained = fit.survey.explained(fit.transmission).mean()
            if fit.survey.calibration.fits and explained > _WIDE_LEAST_EXPLAINED:
                return fit
    return None


@dataclass(frozen=True)
class _Scan:
    inputs: PlateInputs
    ends_mm: Complexes
    spectra: Complexes

    def without(self, taper: Taper, survey: Survey) -> "_Scan":
        turned = taper.transmission(survey.mode, self.inputs.frequency_hz, self.ends_mm)
        return replace(self, spectra=self.spectra * turned.conj())

    def levelled(self, survey: Survey) -> tuple[Taper, Survey]:
        """The best taper, and the survey with it undone."""
        taper = likeliest_taper(survey)
        level = self.without(taper, survey).recalibrated(survey) if taper.gradient else survey
        for _ in range(2):
            better, gain = taper.refined(level)
            if gain < LEAST_GAIN / 8:
                break
            taper = better
            level = self.without(taper, survey).recalibrated(level)
        return taper, level

    def recalibrated(self, survey: Survey, transmission: Complexes | float = 1.0) -> Survey:
        full = np.ones_like(self.spectra)
        full[:, survey.used] = transmission
        lengths_mm, thickness_mm = lengths_of(self.ends_mm), survey.mode.thickness_mm
        better = recalibrate(self.inputs, self.spectra, lengths_mm, thickness_mm, full)
        return Survey.of(self.inputs, self.ends_mm, self.spectra, better, survey.used)

    def fitted(self, survey: Survey, *known: Dish) -> WallLoss:
        search, suspects = DishSearch(survey), _Suspects(survey)
        survey, dishes = self._settled(survey, list(known)) if known else (survey, [])
        transmission = transmission_through(survey, dishes)
        while len(dishes) < _MOST_DISHES:
            rest = survey.through(transmission)
            explained = survey.costs().sum() - rest.costs().sum()
            least_gain = LEAST_GAIN + _LEAST_SHARE_OF_GAIN * explained
            found = [search.best_near(rest, it, least_gain) for it in suspects.places_mm(rest)]
            gains = {
                it: (rest.costs() - rest.costs(it.transmission(rest))).sum() for it in found if it
            }
            if max(gains.values(), default=0) < least_gain:
                break
            survey, dishes = self._settled(survey, [*dishes, max(gains, key=gains.__getitem__)])
            transmission = transmission_through(survey, dishes)

        relief = fit_relief(survey.through(transmission), dishes) if dishes else None
        if relief and relief.gain > LEAST_GAIN:
            transmission = transmission * relief.transmission
            survey = self.recalibrated(survey, transmission)
            return WallLoss(survey, transmission, tuple(dishes), relief)
        return WallLoss(survey, transmission, tuple(dishes), None)

    def _settled(self, survey: Survey, dishes: list[Dish]) -> tuple[Survey, list[Dish]]:
        """The dishes bias the calibration and each other, so they are refined in turns."""
        for _ in range(_SETTLING_ROUNDS):
            survey = self.recalibrated(survey, transmission_through(survey, dishes))
            unsettled = survey.costs(transmission_through(survey, dishes)).sum()
            for index, dish in enumerate(dishes):
                others = transmission_through(survey, dishes[:index] + dishes[index + 1 :])
                dishes[index] = dish.refined(survey.through(others), steps=5)
            if (
                unsettled - survey.costs(transmission_through(survey, dishes)).sum()
                < LEAST_GAIN / 4
            ):
                break
        return survey, dishes


class _Suspects:
    """Where the paths that fit badly meet, and where those meet whose phase is early."""

    def __init__(self, survey: Survey) -> None:
        self._width_mm = 1.3 * survey.wavelength_mm
        span_mm = lengths_of(survey.ends_mm).max()
        pixel_mm = max(self._width_mm / 2, span_mm / 80)
        self._places_mm = Grid.around(survey.ends_mm, pixel_mm).places_mm.ravel()
        self._weights = nearness(survey.ends_mm, self._places_mm, self._width_mm)
        self._weights /= np.sqrt((self._weights**2).sum(axis=0) + 1)

    def places_mm(self, survey: Survey) -> list[complex]:
        costs, phase_rad = survey.costs(), np.angle(survey.agreement())
        usual = np.median(costs)
        early = np.clip(phase_rad * np.sqrt(survey.calibration.weights[1]), -4, 4)
        places_mm: list[complex] = []
        for evidence in (1.5 * (costs - usual) / usual, early):
            suspicion = evidence.astype(np.float32) @ self._weights
            place_mm = complex(self._places_mm[suspicion.argmax()])
            is_new = all(abs(place_mm - it) > 1.5 * self._width_mm for it in places_mm)
            if is_new and suspicion.max() > _LEAST_SUSPICION:
                places_mm.append(place_mm)
        return places_mm
