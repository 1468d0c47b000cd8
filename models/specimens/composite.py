"""A composite plate with bonded transducers.

A0 disperses, decays and travels at a speed that depends on direction. Edges are mirrors. A weak S0
comes first. Damage scatters once, as a slow disc; no mode is converted.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from ..physics.laminate import Laminate
from ..physics.materials import REFERENCE_TEMPERATURE_C
from ..schema import Complexes, Floats, Point
from ..signal.timebase import TimeBase
from .composite_truth import CompositeTruth, Delamination

# Relative changes per degree. The resin softens much faster than the fibres.
_BENDING_PER_C, _SHEAR_PER_C, _DAMPING_PER_C = -3e-4, -1.2e-3, 6e-3
_PLACEMENT_ERROR_MM = 0.5
_FAINTEST_ECHO = 0.02


class CompositeSpecimen:
    """Spectra are for the bins `frequency_hz`, which span `band_hz`."""

    def __init__(
        self,
        laminate: Laminate,
        transducers_mm: Mapping[str, Point],
        truth: CompositeTruth,
        time: TimeBase,
        band_hz: tuple[float, float],
    ) -> None:
        self._laminate, self._truth, self._time = laminate, truth, time
        # Room for what arrives after the record ends, which would otherwise wrap into it.
        self._length = 2 * math.ceil(0.8 * (time.end_s - min(time.t0_s, 0)) * time.sample_rate_hz)
        every_hz = np.fft.rfftfreq(self._length, 1 / time.sample_rate_hz)
        self._bins = np.flatnonzero((every_hz >= max(band_hz[0], 1)) & (every_hz <= band_hz[1]))
        self.frequency_hz = every_hz[self._bins]
        self._warming_c = truth.temperature_c - REFERENCE_TEMPERATURE_C
        self._reach_mm = time.end_s * float(laminate.group_mm_per_s(self.frequency_hz).max())

        rng = np.random.default_rng([truth.bonding_seed, 3])
        # The plate must not depend on the order in which a station file lists its transducers.
        names = sorted(transducers_mm, key=lambda name: (len(name), name))
        self._at_mm = {it: rng.normal(transducers_mm[it], _PLACEMENT_ERROR_MM) for it in names}
        self._responses = {name: self._response(name, rng) for name in names}

    def transfers(self, pairs: Sequence[tuple[str, str]]) -> Complexes:
        """Received over sent volts, as (pair, bin)."""
        damages = self._truth.damages
        return self.healthy(pairs) + sum(self.scattered(pairs, damage) for damage in damages)

    def healthy(self, pairs: Sequence[tuple[str, str]]) -> Complexes:
        waves = []
        for sender, receiver in pairs:
            rays = self._rays(sender, self._at_mm[receiver])
            waves.append(self._a0(rays).sum(axis=0) + self._s0(rays))
        return np.asarray(self._coupling(pairs) * waves)

    def scattered(self, pairs: Sequence[tuple[str, str]], damage: Delamination) -> Complexes:
        outside = self._wavenumber(np.zeros(1))[0] * damage.diameter_mm / 2
        inside = outside / (1 - damage.slowing)
        orders = np.arange(int(inside.max()) + 3)[:, None]
        bessel, hankel = special.jv(orders, outside), special.hankel2(orders, outside)
        inner, slope = special.jv(orders, inside), inside * special.jvp(orders, inside)
        response = (slope * bessel - inner * outside * special.jvp(orders, outside)) / (
            inner * outside * special.h2vp(orders, outside) - slope * hankel
        )
        # Far from the disc, harmonic n differs from the zeroth by i^n on each of the two legs.
        response = np.tile(response * np.where(orders, 2, 1) * (-1.0) ** orders, (2, 1))
        harmonics = {}
        for name in {name for pair in pairs for name in pair}:
            rays = self._rays(name, np.array([damage.x_mm, damage.y_mm]))
            turned = orders * rays.bearing_rad
            harmonics[name] = np.vstack([np.cos(turned), np.sin(turned)]) @ self._a0(rays)
        waves = [(response * harmonics[a] * harmonics[b]).sum(axis=0) for a, b in pairs]
        return np.asarray(self._coupling(pairs) * waves)

    def drive_times_s(self) -> Floats:
        """When the drive is to be sampled for `volts`, counted from the launch."""
        return np.arange(self._length) / self._time.sample_rate_hz

    def volts(self, transfers: Complexes, drive_v: Floats) -> Floats:
        """The records. The leading axes of the two arguments broadcast."""
        advance = np.exp(2j * np.pi * self.frequency_hz * self._time.t0_s)
        received = transfers * (np.fft.rfft(drive_v)[..., self._bins] * advance)
        spectrum = np.zeros((*received.shape[:-1], self._length // 2 + 1), np.complex64)
        spectrum[..., self._bins] = received
        return np.fft.irfft(spectrum, self._length)[..., : self._time.samples]

    def _rays(self, name: str, to_mm: Floats) -> "_Rays":
        return _Rays.by_mirrors(
            self._at_mm[name], to_mm, self._laminate.size_mm, self._truth, self._reach_mm
        )

    def _wavenumber(self, bearing_rad: Floats) -> Floats:
        truth = self._truth
        off_rad = bearing_rad[:, None] - math.radians(truth.fibre_angle_deg)
        # Stiffest along the outer plies, and next across them.
        swing = truth.anisotropy * (0.6 * np.cos(2 * off_rad) + 0.4 * np.cos(4 * off_rad))
        bending = truth.speed * (1 + swing) * (1 + _BENDING_PER_C * self._warming_c)
        shear = truth.speed * (1 + swing / 4) * (1 + _SHEAR_PER_C * self._warming_c)
        return self._laminate.wavenumber_per_mm(self.frequency_hz, bending, shear)

    def _a0(self, rays: "_Rays") -> Complexes:
        """As (ray, bin)."""
        phase_rad = (
            self._wavenumber(rays.bearing_rad) * (rays.length_mm - rays.mirrored_mm)[:, None]
            + self._wavenumber(-rays.bearing_rad) * rays.mirrored_mm[:, None]
        ).astype(np.float32)
        size = self._decay(phase_rad, rays.length_mm[:, None], self.frequency_hz)
        return np.asarray(rays.reflection[:, None] * size * _turned(np.pi / 4 - phase_rad))

    def _decay(self, phase_rad: Floats, length_mm: ArrayLike, frequency_hz: ArrayLike) -> Floats:
        db_per_m = self._truth.damping_db_per_m * math.exp(_DAMPING_PER_C * self._warming_c)
        nepers = db_per_m / 8686 / 40e3 * np.multiply(length_mm, frequency_hz)
        return np.asarray(np.exp(-nepers) * np.sqrt(2 / np.pi / np.maximum(phase_rad, 1)))

    def _s0(self, rays: "_Rays") -> Complexes:
        speed = self._truth.speed * (1 + _BENDING_PER_C * self._warming_c)
        delay_s = rays.length_mm / (1000 * speed * self._laminate.extensional_m_per_s)
        waves = _turned(np.outer(-2 * np.pi * delay_s, self.frequency_hz).astype(np.float32))
        a0_size = self._decay(500 * self._laminate.wavenumber_per_mm(60e3), 500, 60e3)
        sizes = self._truth.s0_share * a0_size * abs(rays.reflection)
        return np.asarray(sizes * np.sqrt(500 / rays.length_mm) @ waves)

    def _coupling(self, pairs: Sequence[tuple[str, str]]) -> Complexes:
        return np.array([self._responses[a] * self._responses[b] for a, b in pairs])

    def _response(self, name: str, rng: np.random.Generator) -> Complexes:
        """A transducer and its glue: a gain that rises with frequency, and a small lag."""
        relative = self.frequency_hz / 60e3
        gain = rng.lognormal(0, 0.1) * (1 + rng.normal(-2e-3, 5e-4) * self._warming_c)
        lag_rad = rng.normal(0.2, 0.08) + rng.normal(3e-3, 1e-3) * self._warming_c
        response = gain * np.sqrt(30 * self._truth.gain * relative) / (1 + 1j * lag_rad * relative)
        if name in self._truth.debonded:
            response = 0.4 * response / (1 + 0.8j * relative)
        return np.asarray(response * (name not in self._truth.dead))


def _turned(phase_rad: Floats) -> Complexes:
    """exp(i phase), several times faster for single precision."""
    return np.asarray(np.cos(phase_rad) + 1j * np.sin(phase_rad))


@dataclass(frozen=True)
class _Rays:
    """The ways between two points, each unfolded into a straight line."""

    length_mm: Floats
    bearing_rad: Floats
    """From the end, back along the ray."""
    mirrored_mm: Floats
    """How much of the length really runs at minus that bearing."""
    reflection: Complexes

    @classmethod
    def by_mirrors(
        cls, from_mm: Floats, to_mm: Floats, size_mm: Point, truth: CompositeTruth, reach_mm: float
    ) -> Self:
        cells = np.mgrid[-3:4, -3:4].reshape(2, -1).T
        offsets_mm = cells * size_mm + np.where(cells % 2, size_mm - from_mm, from_mm) - to_mm
        length_mm = np.hypot(*offsets_mm.T)
        strength = truth.edge_reflection ** abs(cells).sum(axis=1)
        heard = (length_mm < reach_mm) & (strength > _FAINTEST_ECHO)
        cells, offsets_mm, length_mm = cells[heard], offsets_mm[heard], length_mm[heard]

        edges_mm = np.arange(-3, 5)[:, None, None] * size_mm - to_mm
        crossings = np.hstack(np.clip(edges_mm / (offsets_mm + 1e-9), 0, 1))
        crossings = np.sort(np.pad(crossings, ((0, 0), (1, 1)), constant_values=(0, 1)))
        middles = (crossings[:, 1:] + crossings[:, :-1]) / 2
        flipped = ((to_mm + middles[..., None] * offsets_mm[:, None]) // size_mm).sum(axis=-1) % 2
        # A free edge turns the phase by a quarter head-on, and by a half at grazing incidence.
        turns_rad = abs(cells) * np.pi * (abs(offsets_mm) / length_mm[:, None] / 2 - 1)
        return cls(
            length_mm,
            np.arctan2(offsets_mm[:, 1], offsets_mm[:, 0]),
            length_mm * (flipped * np.diff(crossings)).sum(axis=1),
            strength[heard] * _turned(turns_rad.sum(axis=1)),
        )
