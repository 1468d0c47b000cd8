"""Round losses of wall with sloping sides, fitted with the exact series.

Deep damage turns the phase by many radians, which defeats a linear image. A search over these few
parameters does not mind that.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ...physics.scattering import hankels, round_response
from ...schema import Complexes, Floats
from .calibration import robust_cost
from .survey import Survey

_RINGS = 5
_MOST_SLOPE = 0.85
_RADIUS_WAVELENGTHS = (0.15, 14.0)
_DEPTH_SHARES = (0.001, 0.45)
_TRIAL_RADIUS_WAVELENGTHS = np.geomspace(0.55, 4.6, 11)
_TRIAL_DEPTH_SHARES = np.r_[4, 8, 13, 20, 28, 37, 47, 58, 70, 85, 100, 120, 145, 180, 300] / 1000
_PIT_RADIUS_WAVELENGTHS = (0.2, 0.3, 0.42)
_WIDE_RADIUS_WAVELENGTHS = np.geomspace(4, 13, 13)
_WIDE_DEPTH_SHARES = np.r_[np.arange(4, 40, 4), np.arange(40, 130, 7), 200] / 1000
_TRIAL_PATHS = 130
_FITTED_PATHS = 260
_STARTS = 3
_NUDGE = 1e-3


@dataclass(frozen=True)
class Dish:
    centre_mm: complex
    radius_mm: float
    """At half depth."""
    depth_mm: float
    slope: float = 0.0
    """The share of the radius, on each side of it, over which the wall slopes."""

    @property
    def reach_mm(self) -> float:
        return self.radius_mm * (1 + self.slope)

    def loss_mm(self, places_mm: Complexes, pixel_mm: float) -> Floats:
        inside_mm = self.radius_mm - np.abs(places_mm - self.centre_mm)
        side_mm = max(2 * self.slope * self.radius_mm, pixel_mm)
        return np.asarray(self.depth_mm * np.clip(0.5 + inside_mm / side_mm, 0, 1))

    def transmission(self, survey: Survey) -> Complexes:
        response = _responses(survey, [self])
        harmonics = _harmonics(survey, self.centre_mm, self.reach_mm, response.shape[1])
        return _transmissions(harmonics, response)[..., 0]

    def refined(self, survey: Survey, steps: int = 12) -> "Dish":
        near = survey.nearest(self.centre_mm, _FITTED_PATHS)
        radii_mm = np.multiply(_RADIUS_WAVELENGTHS, survey.wavelength_mm)
        depths_mm = np.multiply(_DEPTH_SHARES, survey.mode.thickness_mm)

        def dish(values: Floats) -> Dish:
            x_mm, y_mm, log_radius, log_depth, tilt = map(float, values)
            return Dish(
                complex(x_mm, y_mm),
                float(np.exp(np.clip(log_radius, *np.log(radii_mm)))),
                float(np.exp(np.clip(log_depth, *np.log(depths_mm)))),
                _MOST_SLOPE * abs(float(np.sin(tilt))),
            )

        def slopes_of(values: Floats, transmission: Complexes) -> Complexes:
            here, nudged = dish(values), [dish(it) for it in values + _NUDGE * np.eye(5)]
            responses = _responses(near, [here, *nudged[2:]])
            harmonics = [
                _harmonics(near, it.centre_mm, here.reach_mm, responses.shape[1])
                for it in (here, *nudged[:2])
            ]
            moved = [_transmissions(it, responses[..., :1]) for it in harmonics[1:]]
            changed = np.dstack([*moved, _transmissions(harmonics[0], responses[..., 1:])])
            return np.asarray((changed - transmission[..., None]) / _NUDGE)

        # A sharp edge is a stationary point: the fit could not leave it.
        tilt = np.arcsin(max(self.slope / _MOST_SLOPE, 0.2))
        logs = np.log([self.radius_mm, self.depth_mm])
        start = np.r_[self.centre_mm.real, self.centre_mm.imag, logs, tilt]
        return dish(
            near.descend(lambda it: dish(it).transmission(near), slopes_of, start, steps)[0]
        )


def transmission_through(survey: Survey, dishes: Sequence[Dish]) -> Complexes:
    """A wave that one dish scatters and another scatters again is taken to have kept its way."""
    transmission = np.ones_like(survey.expected)
    for dish in dishes:
        transmission *= dish.transmission(survey)
    return transmission


class DishTable:
    """Dishes of many sizes and depths, to be tried at one place after another."""

    def __init__(self, survey: Survey, dishes: list[Dish]) -> None:
        self._responses = _responses(survey, dishes)

    def transmissions(self, survey: Survey, centre_mm: complex) -> Complexes:
        orders = self._responses.shape[1]
        harmonics = _harmonics(survey, centre_mm, 0.8 * orders / survey.wavenumber.max(), orders)
        return _transmissions(harmonics, self._responses).astype(np.complex64)

    def costs(self, survey: Survey, centre_mm: complex) -> Floats:
        transmissions = self.transmissions(survey, centre_mm)
        overlap = (survey.measured.conj() * survey.expected).astype(np.complex64)[:, None]
        power = (np.abs(survey.expected) ** 2).astype(np.float32)[:, None]
        agreement = (overlap @ transmissions) / np.sqrt(power @ np.abs(transmissions) ** 2 + 1e-20)
        return np.asarray(robust_cost(survey.calibration.misfit(agreement[:, 0])).sum(axis=0))


class DishSearch:
    """Tries a table of sizes and depths around a place, and refines the best."""

    def __init__(self, survey: Survey) -> None:
        self._trials = [
            Dish(0, radius * survey.wavelength_mm, depth * survey.mode.thickness_mm, slope)
            for slope, depths in ((0, _TRIAL_DEPTH_SHARES), (0.55, _TRIAL_DEPTH_SHARES[3::2]))
            for radius in _TRIAL_RADIUS_WAVELENGTHS[: 9 if slope else None]
            for depth in depths
        ]
        self._trials += [
            Dish(0, radius * survey.wavelength_mm, _DEPTH_SHARES[1] * survey.mode.thickness_mm)
            for radius in _PIT_RADIUS_WAVELENGTHS
        ]
        self._table = DishTable(survey, self._trials)

    def best_near(self, survey: Survey, place_mm: complex, least_gain: float) -> Dish | None:
        near = survey.nearest(place_mm, _TRIAL_PATHS)
        pitch_mm, before = 0.6 * survey.wavelength_mm, near.costs().sum()

        @lru_cache
        def costs_at(step: complex) -> Floats:
            return self._table.costs(near, place_mm + pitch_mm * step)

        here, visited = 0j, {0j}
        for _ in range(8):
            around = [here + step for step in (0, 1, -1, 1j, -1j)]
            visited.update(around)
            here, last = min(around, key=lambda it: costs_at(it).min()), here
            if here == last:
                break
        if before - costs_at(here).min() < least_gain / 3:
            return None
        steps = sorted(visited, key=lambda it: (it.real, it.imag))
        table = np.array([costs_at(step) for step in steps])
        starts = []
        for index in np.argsort(table.min(axis=0))[:_STARTS]:
            trial, step = self._trials[index], steps[table[:, index].argmin()]
            start = Dish(place_mm + pitch_mm * step, trial.radius_mm, trial.depth_mm, trial.slope)
            starts.append(start.refined(near, steps=4))
        return min(starts, key=lambda it: survey.costs(it.transmission(survey)).sum()).refined(
            survey
        )


def widest_dish_at(survey: Survey, centre_mm: complex) -> Dish:
    """A loss under most of the paths spoils the calibration, so this search does without it."""
    trials = [
        Dish(centre_mm, radius * survey.wavelength_mm, depth * survey.mode.thickness_mm)
        for radius in _WIDE_RADIUS_WAVELENGTHS
        for depth in _WIDE_DEPTH_SHARES
    ]
    transmissions = DishTable(survey, trials).transmissions(survey, centre_mm)
    shapes = np.abs(survey.expected).astype(np.float32)[..., None] * transmissions
    shapes /= np.linalg.norm(shapes, axis=1, keepdims=True) + 1e-20
    sums = np.einsum("pf,pfd->fd", survey.measured.conj().astype(np.complex64), shapes)
    in_step = np.abs(sums) ** 2 / ((np.abs(shapes) ** 2).sum(axis=0) + 1e-20)
    return trials[int(in_step.sum(axis=0).argmax())]


def _responses(survey: Survey, dishes: list[Dish]) -> Complexes:
    """As (frequency, order, dish)."""
    radius_mm, depth_mm, slope = np.array(
        [(it.radius_mm, it.depth_mm, it.slope) for it in dishes]
    ).T
    levels = np.r_[1, (np.arange(_RINGS, 0, -1) - 0.5) / _RINGS]
    core, *rings = survey.mode.thinned_wavenumber_squared(
        survey.frequency_hz[:, None], levels[:, None, None] * depth_mm
    )
    sides = [(2 * slope * radius_mm / _RINGS, ring) for ring in rings]
    response = round_response(survey.wavenumber[:, None], radius_mm * (1 - slope), core, sides)
    return np.ascontiguousarray(response.swapaxes(0, 1))


def _harmonics(survey: Survey, centre_mm: complex, reach_mm: float, count: int) -> Complexes:
    """As (frequency, path, order). The series fails inside a dish, so an end there is moved out."""
    places_mm, starts, stops = survey.places
    offsets_mm = places_mm - centre_mm
    phase_rad = np.outer(survey.wavenumber, np.maximum(np.abs(offsets_mm), reach_mm))
    waves = hankels(phase_rad, count).transpose(1, 2, 0).copy()
    waves *= np.exp(1j * (phase_rad - np.outer(survey.wavenumber, np.abs(offsets_mm))))[..., None]
    bearings = np.angle(offsets_mm)
    turns = np.cos(np.outer(bearings[stops] - bearings[starts], np.arange(count)))
    harmonics = waves[:, starts]
    harmonics *= waves[:, stops]
    harmonics *= turns
    harmonics *= (1 / survey.direct.T)[..., None]
    return np.asarray(harmonics)


def _transmissions(harmonics: Complexes, responses: Complexes) -> Complexes:
    """As (path, frequency, dish)."""
    return np.asarray(1 + (harmonics @ responses).swapaxes(0, 1))
