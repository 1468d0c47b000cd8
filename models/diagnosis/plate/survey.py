"""A scan's paths made ready for fitting: geometry, measured spectra and the pristine prediction."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ...physics.lamb import LambMode
from ...physics.scattering import outgoing_wave
from ...schema import Complexes, Flags, Floats
from .calibration import LEAST_IN_GATE, Calibration, agreement_of, robust_cost, robust_weight
from .inputs import PlateInputs, lengths_of, unit

# The more a damage does to a path, the less exactly that can be predicted.
_LEFT_OF_A_DISTURBANCE = 0.3


@dataclass(frozen=True)
class Survey:
    """Places are complex numbers, x + iy in mm. Spectra are (path, frequency)."""

    ends_mm: Complexes
    """As (path, 2)."""
    measured: Complexes
    expected: Complexes
    used: Flags
    """Which of the inputs' frequencies arrive in the gate, and so are kept here."""
    frequency_hz: Floats
    mode: LambMode
    calibration: Calibration

    @classmethod
    def of(
        cls,
        inputs: PlateInputs,
        ends_mm: Complexes,
        spectra: Complexes,
        calibration: Calibration,
        used: Flags | None = None,
    ) -> Self:
        thickness_mm, lengths_mm = calibration.thickness_mm, lengths_of(ends_mm)
        if used is None:
            any_length_mm = np.r_[lengths_mm, inputs.settings.lengths_mm]
            used = inputs.in_gate(any_length_mm, thickness_mm).max(axis=0) > LEAST_IN_GATE
        return cls(
            ends_mm,
            unit(inputs.compensated(spectra, lengths_mm, thickness_mm)[:, used]),
            (inputs.in_gate(lengths_mm, thickness_mm) * calibration.reference)[:, used],
            used,
            inputs.frequency_hz[used],
            inputs.mode(thickness_mm),
            calibration,
        )

    @cached_property
    def wavenumber(self) -> Floats:
        return self.mode.wavenumber(self.frequency_hz)

    @property
    def wavelength_mm(self) -> float:
        return float(2 * np.pi / np.median(self.wavenumber))

    @cached_property
    def direct(self) -> Complexes:
        return outgoing_wave(np.outer(lengths_of(self.ends_mm), self.wavenumber))

    @cached_property
    def places(self) -> tuple[Complexes, NDArray[np.intp], NDArray[np.intp]]:
        """The distinct ends, and which of them each path starts and stops at."""
        places_mm, index = np.unique(self.ends_mm, return_inverse=True)
        starts, stops = index.reshape(-1, 2).T
        return places_mm, starts, stops

    def through(self, transmission: Complexes) -> Self:
        """With known damage made part of the prediction."""
        return replace(self, expected=self.expected * transmission)

    def nearest(self, place_mm: complex, count: int) -> Self:
        """The paths that a detour by that place lengthens least."""
        detour_mm = np.abs(self.ends_mm - place_mm).sum(axis=1) - lengths_of(self.ends_mm)
        kept = np.argsort(detour_mm, kind="stable")[:count]
        return replace(
            self,
            ends_mm=self.ends_mm[kept],
            measured=self.measured[kept],
            expected=self.expected[kept],
        )

    def agreement(self, transmission: Complexes | float = 1.0) -> Complexes:
        return agreement_of(self.measured, self.expected * transmission)

    def costs(self, transmission: Complexes | float = 1.0) -> Floats:
        return robust_cost(self.calibration.misfit(self.agreement(transmission)))

    def explained(self, transmission: Complexes) -> Flags:
        """By a pristine plate, or by the damage with this transmission."""
        misfit, explains = self.calibration.misfit, self.calibration.explains
        pristine, damaged = self.agreement(), self.agreement(transmission)
        mostly = misfit(damaged) < _LEFT_OF_A_DISTURBANCE * misfit(pristine)
        return np.asarray(explains(pristine) | explains(damaged) | mostly)

    def descend(
        self,
        transmission_of: Callable[[Floats], Complexes],
        slopes_of: Callable[[Floats, Complexes], Complexes],
        values: Floats,
        steps: int,
        prior: float = 0.0,
    ) -> tuple[Floats, float]:
        """Levenberg-Marquardt, to the best values and their cost. `prior` pulls them to zero.

        `slopes_of` gives the transmission's derivatives, as (path, frequency, value).
        """
        transmission, damping = transmission_of(values), 1e-2
        cost = self.costs(transmission).sum() + prior * values @ values
        for _ in range(steps):
            curvature, pull = self._normal_equations(transmission, slopes_of(values, transmission))
            for _ in range(4):
                ridge = np.diag(damping * curvature.diagonal() + prior + 1e-6)
                tried = values + np.linalg.solve(curvature + ridge, pull - prior * values)
                transmission = transmission_of(tried)
                gain = cost - self.costs(transmission).sum() - prior * tried @ tried
                if gain > 0:
                    values, cost, damping = tried, cost - gain, damping / 5
                    break
                damping = 10 * damping + 0.03
            if not gain > 1:
                break
        return values, float(cost)

    def _normal_equations(
        self, transmission: Complexes, slopes: Complexes
    ) -> tuple[Floats, Floats]:
        predicted = self.expected * transmission
        norm = np.linalg.norm(predicted, axis=1, keepdims=True) + 1e-20
        predicted, agreement = predicted / norm, self.agreement(transmission)
        trust = robust_weight(self.calibration.misfit(agreement))
        shape, phase = (np.sqrt(trust * weight) for weight in self.calibration.weights)

        slopes = slopes * (self.expected / norm).astype(slopes.dtype)[..., None]
        along = predicted.conj().astype(slopes.dtype)[:, None] @ slopes
        slopes -= predicted.astype(slopes.dtype)[..., None] * along
        slopes *= (shape * agreement).astype(slopes.dtype)[:, None, None]
        across = slopes.reshape(-1, slopes.shape[-1])
        left = (shape[:, None] * (self.measured - agreement[:, None] * predicted)).ravel()
        turning = along[:, 0].imag * phase[:, None].astype(np.float32)
        jacobian = np.concatenate([across.real, across.imag, turning])
        residual = np.concatenate([left.real, left.imag, phase * np.angle(agreement)])
        return jacobian.T @ jacobian, residual.astype(jacobian.dtype) @ jacobian
