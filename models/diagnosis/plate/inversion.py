"""From a scan's spectra to a map of wall loss: dishes one by one, then free-form relief."""

from dataclasses import dataclass

import numpy as np

from ...schema import Complexes, Floats
from .calibration import Calibration, recalibrate
from .dishes import Dish, DishSearch
from .image import Grid, nearness
from .inputs import PlateInputs, lengths_of
from .relief import Relief, fit_relief
from .survey import Survey

_MOST_DISHES = 6
_SETTLING_ROUNDS = 4
# In units of the cost, which is like a chi-square. Edge echoes make chance gains larger than that.
_LEAST_GAIN = 80.0
# The fit to strong damage is never perfect, and what it leaves must not become further damage.
_LEAST_SHARE_OF_GAIN = 0.02
_LEAST_SUSPICION = 3.0


@dataclass(frozen=True)
class WallLoss:
    survey: Survey
    """Calibrated with the damage allowed for. Its prediction is that of a pristine plate."""
    transmission: Complexes
    dishes: tuple[Dish, ...]
    relief: Relief | None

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
    def recalibrated(survey: Survey, transmission: Complexes) -> Survey:
        full = np.ones_like(spectra)
        full[:, survey.used] = transmission
        better = recalibrate(inputs, spectra, lengths_of(ends_mm), survey.mode.thickness_mm, full)
        return Survey.of(inputs, ends_mm, spectra, better, survey.used)

    survey = Survey.of(inputs, ends_mm, spectra, calibration)
    search, suspects = DishSearch(survey), _Suspects(survey)
    dishes: list[Dish] = []
    transmission = np.ones_like(survey.expected)
    while len(dishes) < _MOST_DISHES:
        rest = survey.through(transmission)
        explained = survey.costs().sum() - rest.costs().sum()
        least_gain = _LEAST_GAIN + _LEAST_SHARE_OF_GAIN * explained
        found = [search.best_near(rest, it, least_gain) for it in suspects.places_mm(rest)]
        gains = {it: (rest.costs() - rest.costs(it.transmission(rest))).sum() for it in found if it}
        if max(gains.values(), default=0) < least_gain:
            break
        dishes.append(max(gains, key=gains.__getitem__))
        # The dishes bias the calibration and each other, so they are settled in turns.
        for _ in range(_SETTLING_ROUNDS):
            survey = recalibrated(survey, _product(survey, dishes))
            unsettled = survey.costs(_product(survey, dishes)).sum()
            for index, dish in enumerate(dishes):
                others = _product(survey, dishes[:index] + dishes[index + 1 :])
                dishes[index] = dish.refined(survey.through(others), steps=5)
            transmission = _product(survey, dishes)
            if unsettled - survey.costs(transmission).sum() < _LEAST_GAIN / 4:
                break

    relief = fit_relief(survey.through(transmission), dishes) if dishes else None
    if relief and relief.gain > _LEAST_GAIN:
        transmission = transmission * relief.transmission
        return WallLoss(recalibrated(survey, transmission), transmission, tuple(dishes), relief)
    return WallLoss(survey, transmission, tuple(dishes), None)


def _product(survey: Survey, dishes: list[Dish]) -> Complexes:
    """A wave that one dish scatters and another scatters again is taken to have kept its way."""
    transmission = np.ones_like(survey.expected)
    for dish in dishes:
        transmission *= dish.transmission(survey)
    return transmission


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
