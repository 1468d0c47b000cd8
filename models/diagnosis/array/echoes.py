"""Each path's change as echoes along the detour that they took, free of dispersion.

The bursts are joined into one broad band, which is sharp enough to part the direct wave from the
echo of an edge behind a transducer. That direct wave then stands for all that the path's
transducers, amplifiers and distance do to a wave.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np

from ...schema import Complexes, Flags, Floats
from .layout import Layout
from .spectra import Spectra, in_both

# How far the plate's slowness may be from the station file's, and its swing with direction.
_SLOWNESS_RANGE = 0.2
_SWING = 0.06
_NOISE_FLOOR = 0.05
_NEIGHBOURS = np.array(list(product((0, -1, 1), repeat=5)))


@dataclass(frozen=True)
class Slowness:
    """How far A0's wavenumber exceeds the nominal one, as a series in the direction of travel."""

    excess: Floats

    @staticmethod
    def basis(bearing_rad: Floats) -> Floats:
        turns = [wave(n * bearing_rad) for n in (2, 4) for wave in (np.cos, np.sin)]
        return np.stack([np.ones_like(bearing_rad), *turns], axis=-1)

    @property
    def in_range(self) -> bool:
        """Whether it is one that the direct waves were searched for, in every direction."""
        return bool(
            abs(self.basis(np.linspace(0, np.pi, 37)) @ self.excess).max() <= _SLOWNESS_RANGE
        )

    def nominal_mm(self, x_mm: Floats, y_mm: Floats) -> Floats:
        """The distance in the nominal plate that takes as long as this offset."""
        excess = self.basis(np.arctan2(y_mm, x_mm)) @ self.excess.astype(x_mm.dtype)
        return np.asarray(np.hypot(x_mm, y_mm) * (1 + excess))


@dataclass(frozen=True)
class Echoes:
    traces: Complexes
    """(path, detour), where a copy of the direct wave would peak at 1."""
    change: Floats
    """For each path, the residual's amplitude over the healthy signal's."""
    usable: Flags
    """The paths that were compared and are long enough to be imaged."""
    slowness: Slowness
    misfit: float
    """How far the direct waves lie from a smooth slowness, in pulse widths."""


class EchoFinder:
    def __init__(self, layout: Layout) -> None:
        self.spectra = Spectra(layout)
        offsets_mm = np.diff(layout.ends_mm, axis=1)[:, 0]
        self._lengths_mm, self._imaged = layout.lengths_mm, layout.imaged
        self._basis = Slowness.basis(np.arctan2(offsets_mm[:, 1], offsets_mm[:, 0]))
        wavenumber = self.spectra.wavenumber_per_mm
        self.pulse_mm = float(2 * np.pi / np.ptp(wavenumber))
        self.step_mm = float(2 * np.pi / wavenumber.max() / 12)
        self.detours_mm = np.arange(-self.pulse_mm, self._lengths_mm.max() / 2, self.step_mm)
        self._to_detours = np.exp(1j * np.outer(wavenumber, self.detours_mm)).astype(np.complex64)
        reach_mm = _SLOWNESS_RANGE * self._lengths_mm.max() + 2 * self.pulse_mm
        self._near_mm = np.arange(-reach_mm, reach_mm, self.step_mm)
        self._to_near = np.exp(1j * np.outer(wavenumber, self._near_mm)).astype(np.complex64)
        scale = self.step_mm * np.gradient(wavenumber) / (2 * np.pi)
        self._from_near = (self._to_near.conj().T * scale).astype(np.complex64)
        self._travel = np.exp(1j * np.outer(self._lengths_mm, wavenumber))

    def find(self, scan: Complexes, healthy: Complexes) -> Echoes:
        """The scans are as `Spectra` makes them, and have an imaged path in common."""
        present = in_both(scan, healthy)[..., None]
        usable = np.asarray(present.any(axis=(1, 2))) & self._imaged
        scan, healthy, drives = scan * present, healthy * present, self.spectra.drives * present
        joining = drives.conj() / ((abs(drives) ** 2).sum(axis=1, keepdims=True) + _NOISE_FLOOR)
        whole, changed = (
            ((it * joining).sum(axis=1) * self._travel).astype(np.complex64)
            for it in self.spectra.residuals(scan, healthy)
        )

        near = (whole * usable[:, None]) @ self._to_near
        excess, spread, misfit = self._by_envelopes(abs(near), usable)
        late_mm = self._basis @ excess * self._lengths_mm
        off = (self._near_mm - late_mm[:, None]) / (1.5 * self.pulse_mm)
        gated = near * np.cos(np.pi / 2 * np.clip(off, -1, 1)).astype(np.float32) ** 2
        direct = gated @ self._from_near
        energy = (abs(direct) ** 2).sum(axis=1, keepdims=True)
        return Echoes(
            traces=_over(changed * direct.conj(), energy) @ self._to_detours,
            change=_over(np.linalg.norm(changed, axis=1), np.linalg.norm(whole, axis=1)),
            usable=usable,
            slowness=Slowness(self._by_carriers(gated, excess, spread)),
            misfit=misfit,
        )

    def silence(self) -> Echoes:
        """What a perfect scan of the nominal plate would leave."""
        traces = np.zeros((len(self._imaged), len(self.detours_mm)), np.complex64)
        return Echoes(traces, np.zeros(len(traces)), self._imaged, Slowness(np.zeros(5)), 0)

    def _by_envelopes(self, envelopes: Floats, usable: Flags) -> tuple[Floats, Floats, float]:
        """The slowness's terms from when the direct waves come, their spread, and the misfit."""
        # The echoes of the edges may be stronger, but only the direct wave rises out of quiet.
        lead = round(2 * self.pulse_mm / self.step_mm)
        before = np.pad(np.maximum.accumulate(envelopes, axis=1), ((0, 0), (lead, 0)))[:, :-lead]
        rise = _over(envelopes, before + 0.2 * envelopes.max(axis=1, keepdims=True))
        peaks = (envelopes >= np.roll(envelopes, 1, 1)) & (envelopes > np.roll(envelopes, -1, 1))
        lengths_mm, basis = self._lengths_mm, self._basis
        seen = self._near_mm[(peaks * rise).argmax(axis=1)] / lengths_mm

        excess = np.array([np.median(seen[usable]), 0, 0, 0, 0])
        # Directions that no path takes stay near the mean.
        prior = np.diag([1e-3, *[self.pulse_mm / 8 / _SWING] * 4]) ** 2
        for tolerance in (2, 1, 0.5, 0.25, 0.25):
            off = (seen - basis @ excess) * lengths_mm / self.pulse_mm
            weighted = basis.T * (usable * lengths_mm**2 / (1 + (off / tolerance) ** 2) ** 2)
            excess = np.linalg.solve(weighted @ basis + prior, weighted @ seen)
        spread = np.linalg.cholesky(np.linalg.inv(weighted @ basis + prior) * usable.sum())
        return excess, spread, float(np.quantile(abs(off[usable]), 0.75))

    def _by_carriers(self, direct: Complexes, excess: Floats, spread: Floats) -> Floats:
        """Phase varies more with direction than an envelope does, and it is phase that focuses."""
        phasors = _over(direct, abs(direct).max(axis=1, keepdims=True))
        for reach in (0.2, 0.14, 0.1, 0.07, 0.05, 0.03, 0.02):
            tried = excess + reach * self.pulse_mm * _NEIGHBOURS @ spread.T
            late_mm = tried @ self._basis.T * self._lengths_mm
            at = np.rint((late_mm - self._near_mm[0]) / self.step_mm).astype(int)
            summed = phasors[np.arange(len(phasors)), at.clip(0, len(self._near_mm) - 1)].sum(1)
            excess = tried[abs(summed).argmax()]
        return excess


def _over(values: np.ndarray, by: Floats) -> np.ndarray:
    """Zero for a path that is missing."""
    return np.asarray(values / np.where(by > 0, by, np.inf))
