"""Diffraction by a loss of wall of any shape, from the volume integral equation on square cells.

Sizing uses a series for round patches and a linear correction, so this is an independent check on
it. Solving is costly, and is done only where the wall matters most: for A1 near its cut-off.
Elsewhere the wave is taken along the straight ray.
"""

import math

import numpy as np
from scipy import linalg, special
from scipy.interpolate import CubicSpline

from ..physics.lamb import LambMode
from ..physics.scattering import hankels, orders_needed, outgoing_wave
from ..schema import Complexes, Floats, Point
from .plate_truth import Thinning

# In units of the cut-off frequency. The ray takes over gradually between the last two.
_LOWEST, _HANDOVER, _HIGHEST = 1.004, 1.22, 1.28
_CELLS_PER_WAVELENGTH = 4.5
_LEVELS = 9


class Patch:
    def __init__(self, damage: Thinning, mode: LambMode, frequency_hz: Floats) -> None:
        self._damage = damage
        self._outside = mode.wavenumber(frequency_hz)
        self._levels_mm = np.linspace(0, damage.depth_mm, _LEVELS)
        thinned = mode.thinned_wavenumber_squared(frequency_hz, self._levels_mm[:, None])
        self._lag_per_mm = np.sqrt(thinned + 0j).conj() - self._outside
        self._solved = np.zeros(len(frequency_hz))
        if mode.name == "A1":
            edges_hz = np.multiply([_HANDOVER, _HIGHEST], mode.cutoff_hz)
            self._solved = np.interp(frequency_hz, edges_hz, [1, 0])
            self._solve(mode)

    def transmission(self, source_mm: Point, receiver_mm: Point) -> Complexes:
        """The field with the patch over the field without it."""
        length_mm = math.dist(source_mm, receiver_mm)
        losses_mm = self._damage.loss_mm(*np.linspace(source_mm, receiver_mm, 400).T)
        levels = np.rint(losses_mm / self._levels_mm[1]).astype(int)
        run_mm = np.bincount(levels, minlength=_LEVELS) * length_mm / len(levels)
        ray: Complexes = np.exp(-1j * (run_mm @ self._lag_per_mm))
        if not self._solved.any():
            return ray
        centre_mm = (self._damage.x_mm, self._damage.y_mm)
        detour_mm = math.dist(source_mm, centre_mm) + math.dist(centre_mm, receiver_mm) - length_mm
        leaving = self._matrices @ self._waves(source_mm, -1)[..., None]
        scattered = (self._waves(receiver_mm, 1) * leaving[..., 0]).sum(axis=1)
        # Without the detour's phase it is smooth enough to interpolate.
        smooth = scattered / outgoing_wave(self._nodes * length_mm)
        smooth = self._interpolation @ (smooth * np.exp(1j * self._nodes * detour_mm))
        wave = 1 + smooth * np.exp(-1j * self._outside * detour_mm)
        return np.asarray(self._solved * wave + (1 - self._solved) * ray)

    def _solve(self, mode: LambMode) -> None:
        """Finds, at some wavenumbers, the harmonics that leave for each one that comes in."""
        reach_mm = self._damage.reach_mm
        dense_hz = np.linspace(_LOWEST, _HIGHEST, 200) * mode.cutoff_hz
        dense = mode.wavenumber(dense_hz)
        self._nodes = np.linspace(dense[0], dense[-1], 8 + int(dense[-1] * reach_mm))
        self._interpolation = CubicSpline(self._nodes, np.eye(len(self._nodes)))(
            np.clip(self._outside, dense[0], dense[-1])
        )
        count = int(orders_needed(dense[-1] * reach_mm))
        self._orders = np.arange(-count, count + 1)
        self._needed = np.abs(self._orders) <= orders_needed(self._nodes * reach_mm)[:, None]
        self._waves_at: dict[tuple[Point, int], Complexes] = {}

        pitch_mm = 2 * np.pi / dense[-1] / _CELLS_PER_WAVELENGTH
        cells, losses_mm = self._cells(pitch_mm)
        squares = np.rint(np.abs(cells[:, None] - cells) ** 2).astype(np.int32)
        apart_mm = pitch_mm * np.sqrt(np.arange(1, squares.max() + 1))
        radii, ring = np.unique(np.abs(cells).round(9), return_inverse=True)
        turns = np.exp(1j * np.outer(np.angle(cells), self._orders))
        matrices = []
        for k, frequency_hz in zip(
            self._nodes, np.interp(self._nodes, dense, dense_hz), strict=True
        ):
            contrast = mode.thinned_wavenumber_squared(frequency_hz, losses_mm).mean(axis=1) - k**2
            strength = -0.25j * pitch_mm**2 * contrast
            # A cell's effect on itself, such that the sum over the lattice equals the integral.
            own = 1 - 2j / np.pi * (np.log(k * pitch_mm / 2) + np.euler_gamma - 1.3105329)
            green = np.r_[own, outgoing_wave(k * apart_mm)].astype(np.complex64)
            system = green[squares] * -strength.astype(np.complex64)
            system.flat[:: len(cells) + 1] += 1
            bessels = special.jv(np.arange(count + 1), k * pitch_mm * radii[:, None])
            bessels[np.abs(bessels) < 1e-15] = 0
            incoming = bessels[ring][:, np.abs(self._orders)] * turns
            inside = linalg.lu_solve(linalg.lu_factor(system), incoming.astype(np.complex64))
            matrices.append(incoming.conj().T @ (strength[:, None] * inside))
        self._matrices = np.array(matrices)

    def _cells(self, pitch_mm: float) -> tuple[Complexes, Floats]:
        """The cells' places as x + iy in pitches, and the loss at 16 points within each."""
        damage = self._damage
        half = math.ceil(damage.reach_mm / pitch_mm)
        steps, within = np.arange(-half, half + 1), (np.arange(4) - 1.5) / 4
        cells = (steps + 1j * steps[:, None]).ravel()
        points_mm = pitch_mm * (cells[:, None] + (within + 1j * within[:, None]).ravel())
        losses_mm = damage.loss_mm(damage.x_mm + points_mm.real, damage.y_mm + points_mm.imag)
        touched = losses_mm.any(axis=1)
        return cells[touched], losses_mm[touched]

    def _waves(self, point_mm: Point, turning: int) -> Complexes:
        if (point_mm, turning) not in self._waves_at:
            offset = complex(point_mm[0] - self._damage.x_mm, point_mm[1] - self._damage.y_mm)
            waves = hankels(self._nodes * abs(offset), self._orders[-1] + 1)[np.abs(self._orders)].T
            turns = np.exp(1j * turning * self._orders * np.angle(offset))
            self._waves_at[point_mm, turning] = np.where(self._needed, waves * turns, 0)
        return self._waves_at[point_mm, turning]
