"""Fits a healthy waveform to a new one, allowing for what temperature and coupling can do.

Heat stretches a record in time. It also changes the transducers' gain, phase and passband, the
attenuation, and the group velocity apart from the phase velocity. The stretch, a delay and a
complex gain are free. The other effects are held to the size that the stretch makes plausible, and
a fit that discounts its worst stretches of record keeps any of them from explaining damage away.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...schema import Complexes, Flags, Floats
from .baseband import Baseband, smoothed

LARGEST_STRETCH = 0.04
"""Over 100 C in a metal, and about 60 C in a composite's flexural mode."""

ECHO_PRECISION = 0.01
"""No echo is trusted to better than this share of its amplitude."""

# A transducer changes by some 0.3 % for each degree, and a metal's wave speed by 0.015 %.
_CHANGE_PER_STRETCH = 20.0
_LEAST_CHANGE, _MOST_CHANGE = 0.003, 0.2
_ROUNDS, _SETTLED_RAD = 8, 0.02


@dataclass(frozen=True)
class Warp:
    """The new record at `(1 + stretch) t + delay_s` is `gain` times the healthy one at `t`."""

    stretch: float = 0.0
    delay_s: float = 0.0
    gain: complex = 1.0

    def forward(self, times_s: Floats) -> Floats:
        return times_s * (1 + self.stretch) + self.delay_s

    def backward(self, times_s: Floats) -> Floats:
        return (times_s - self.delay_s) / (1 + self.stretch)


@dataclass(frozen=True)
class Fit:
    """Its arrays are on the template's times and at the template's gain."""

    warp: Warp
    aligned: Complexes
    residual: Complexes
    seen: Flags
    """Where the new record overlaps the template, clear of its ends."""
    reach: float
    """How far the stretch lies from the nearest baseline's."""


@dataclass(frozen=True)
class Template:
    healthy: Baseband
    pulse_s: float
    """The standard deviation in time of the shortest echo that its spectrum allows."""
    noise_v: float
    stretches: Floats
    """Those of the baselines."""
    variations: Complexes
    """The ways in which the baselines differ after warping, one a row, each at its usual size."""
    thermal: Floats
    """Each variation's correlation with the stretch. Only by that does it grow with temperature."""

    @cached_property
    def times_s(self) -> Floats:
        return self.healthy.start_s + self.healthy.step_s * np.arange(len(self.healthy.envelope))

    @property
    def pulse(self) -> float:
        """In samples."""
        return self.pulse_s / self.healthy.step_s

    @cached_property
    def power(self) -> Floats:
        return smoothed(np.abs(self.healthy.envelope) ** 2, self.pulse)

    def fit(self, record: Baseband, start: Warp | None = None) -> Fit:
        return self._refined(record, start or self._search(record), None, None)

    def slipped(self, record: Baseband, fit: Fit, slip_rad: Floats) -> Fit:
        """The fit again, with each echo's phase free to stray by up to `slip_rad`."""
        if np.average(slip_rad, weights=self.power) < _SETTLED_RAD:
            return fit
        return self._refined(record, fit.warp, fit, slip_rad)

    def movable_v(self, expected: Complexes) -> Floats:
        """The strongest signal that could be one of these echoes, a little out of its place."""
        return np.asarray(2 * np.sqrt(smoothed(np.abs(expected) ** 2, 2 * self.pulse)))

    def absorbed(self, fit: Fit) -> Floats:
        """The share of a new echo that the fit would take for weather, at its worst phase."""
        change, variance = self._leeway(fit.reach)
        weights = fit.seen / variance
        normal, _ = self._equations(np.zeros_like(fit.residual), weights, change, fit.warp)
        # For a Gaussian echo, its products with anything are smoothings.
        width = self.pulse / math.sqrt(2)
        overlaps = np.array([smoothed(it * weights, width) for it in self._effects])
        solved = np.linalg.solve(normal, overlaps)
        worst = (overlaps.conj() * solved).sum(axis=0).real + abs((overlaps * solved).sum(axis=0))
        energy = smoothed(weights, width / math.sqrt(2)) + 1e-300
        return np.asarray(math.sqrt(math.pi / 8) * worst / energy)

    def _leeway(self, reach: float) -> tuple[float, Floats]:
        """The usual size of the effects that are not free, and the variance that they leave."""
        change = min(_LEAST_CHANGE + _CHANGE_PER_STRETCH * reach, _MOST_CHANGE)
        return change, self.noise_v**2 + (ECHO_PRECISION + change / 4) ** 2 * self.power

    def _refined(
        self, record: Baseband, warp: Warp, rigid: Fit | None, slip_rad: Floats | None
    ) -> Fit:
        expected = self.healthy.envelope
        trust: Floats = np.ones(len(expected))
        for round_ in range(_ROUNDS):
            aligned, seen = self._aligned(record, warp)
            reach = rigid.reach if rigid else float(np.abs(self.stretches - warp.stretch).min())
            if slip_rad is not None:
                aligned = self._unslipped(record, warp, aligned, expected, slip_rad)
            change, variance = self._leeway(reach)
            difference = (aligned - self.healthy.envelope) * seen
            steps, residual = self._explain(difference, seen * trust / variance, change, warp)
            residual *= seen
            trust = self._trust(residual, variance, seen)
            fit = Fit(warp, self.healthy.envelope + difference, residual, seen, reach)
            expected = fit.aligned - residual
            if round_ > 1 and np.abs(steps).max() < _SETTLED_RAD:
                break
            warp = self._stepped(warp, steps)
        return fit

    def _unslipped(
        self,
        record: Baseband,
        warp: Warp,
        aligned: Complexes,
        expected: Complexes,
        slip_rad: Floats,
    ) -> Complexes:
        """Moves each echo onto the expected one. Its phase gives the way to within whole turns."""
        # Where no old echo could have moved to, moving would only shred a new one.
        level_v = np.sqrt(smoothed(np.abs(aligned) ** 2, self.pulse))
        slip_rad = slip_rad * (level_v < self.movable_v(expected))
        turned_rad = np.angle(smoothed(aligned * expected.conj(), self.pulse))
        turns = np.arange(-1, 2) if slip_rad.max() > np.pi else np.zeros(1)
        moves_rad = np.clip(turned_rad + 2 * np.pi * turns[:, None], -slip_rad, slip_rad)
        moved = self._aligned(record, warp, moves_rad / (2 * np.pi * record.carrier_hz))[0]
        misfits = [smoothed(np.abs(it - expected) ** 2, 2 * self.pulse) for it in moved]
        return np.asarray(np.choose(np.argmin(misfits, axis=0), moved))

    def _aligned(
        self, record: Baseband, warp: Warp, early_s: Floats | float = 0.0
    ) -> tuple[Complexes, Flags]:
        times_s = warp.forward(self.times_s) - early_s
        carrier = np.exp(2j * np.pi * record.carrier_hz * (times_s - self.times_s))
        # The filter rings where a record is cut.
        edge_s = 2 * self.pulse_s
        seen = (times_s > record.start_s + edge_s) & (times_s < record.end_s - edge_s)
        return record.at(times_s) * carrier / warp.gain, seen

    def _search(self, record: Baseband) -> Warp:
        """On a logarithmic time axis a stretch is a shift, so one correlation tries them all."""
        times_s, spectrum = self._logarithmic
        fine = 4
        product = np.fft.fft(_levelled(record.analytic_at(times_s)), len(spectrum)) * spectrum
        step = math.log(times_s[1] / times_s[0]) / fine
        most = min(math.ceil(LARGEST_STRETCH / step), len(spectrum))
        lags = np.arange(-most, most + 1)
        match = np.abs(np.fft.ifft(product, fine * len(spectrum))[lags])
        stretch = math.expm1(step * lags[match.argmax()])
        aligned, seen = self._aligned(record, Warp(stretch))
        weighted = self.healthy.envelope * seen / (self.noise_v**2 / ECHO_PRECISION**2 + self.power)
        ratio = np.vdot(weighted, aligned) / (np.vdot(weighted, self.healthy.envelope) or 1)
        return Warp(stretch, gain=complex(ratio) or 1.0)

    @cached_property
    def _logarithmic(self) -> tuple[Floats, Complexes]:
        end_s = max(self.healthy.end_s, self.healthy.step_s)
        start_s = max(min(self.healthy.start_s, end_s / 2), end_s / 30)
        highest_hz = self.healthy.carrier_hz + 1 / (2 * self.pulse_s)
        count = max(math.ceil(math.log(end_s / start_s) * highest_hz * end_s), 16)
        times_s = np.geomspace(start_s, end_s, count)
        length = 1 << int(1.1 * count).bit_length()
        levelled = _levelled(self.healthy.analytic_at(times_s)) * times_s
        return times_s, np.fft.fft(levelled, length).conj()

    @cached_property
    def _span(self) -> tuple[float, float]:
        """The middle and the spread in time of the echoes."""
        weights = np.sqrt(self.power)
        middle_s = np.average(self.times_s, weights=weights)
        spread_s = math.sqrt(np.average((self.times_s - middle_s) ** 2, weights=weights))
        return float(middle_s), max(spread_s, self.pulse_s)

    @cached_property
    def _effects(self) -> Complexes:
        """One a row. The first four are small changes of the warp, in nepers and radians."""
        echoes, (middle_s, spread_s) = self.healthy.envelope, self._span
        late = (self.times_s - middle_s) / spread_s
        rate = 2j * np.pi * np.fft.fftfreq(2 * len(echoes)) * self.pulse
        spectrum = np.fft.fft(np.concatenate([echoes, echoes[::-1]]))
        slope, bend = (np.fft.ifft(spectrum * rate**n)[: len(echoes)] for n in (1, 2))
        turn = 2 * np.pi * self.healthy.carrier_hz * self.pulse_s
        warps = [echoes, 1j * echoes, slope, late * (1j * echoes + slope / turn)]
        passband = [1j * slope, bend, 1j * bend]
        travel = [late * echoes / 2, late * slope, 1j * late * slope / 2, 1j * late**2 * echoes / 2]
        return np.array([*warps, *passband, *travel, *self.variations])

    def _explain(
        self, difference: Complexes, weights: Floats, change: float, warp: Warp
    ) -> tuple[Floats, Complexes]:
        """The likeliest sizes of the four warps, and what all the effects leave."""
        amounts = np.linalg.solve(*self._equations(difference, weights, change, warp))
        return amounts[:4], difference - (amounts @ self._effects.view(float)).view(complex)

    def _equations(
        self, difference: Complexes, weights: Floats, change: float, warp: Warp
    ) -> tuple[Floats, Floats]:
        """The normal equations for the effects' sizes."""
        # A bond that changes the gain changes the passband too.
        passband = change + abs(math.log(abs(warp.gain))) / 2
        beyond = (warp.stretch - self.stretches.mean()) / (self.stretches.std() + 1e-6)
        sizes = [1.0] * 4 + [passband] * 3 + [change] * 4 + [*np.hypot(1, beyond * self.thermal)]
        effects = self._effects.view(float)
        # Samples within one pulse are not independent.
        weighted = effects * np.repeat(weights / (2 * self.pulse), 2)
        normal = weighted @ effects.T + np.diag(1 / np.square(sizes))
        pull = weighted @ difference.view(float)
        # In a short record a stretch and a delay can cancel, so each is drawn toward none.
        middle_s, spread_s = self._span
        per_ramp = -1 / (2 * np.pi * self.healthy.carrier_hz * spread_s)
        for now, per_step, usual in (
            (warp.stretch, np.array([0, per_ramp]), LARGEST_STRETCH / 2),
            (warp.delay_s, np.array([-self.pulse_s, -per_ramp * middle_s]), self.pulse_s / 4),
        ):
            normal[2:4, 2:4] += np.outer(per_step, per_step) / usual**2
            pull[2:4] -= per_step * now / usual**2
        return normal, pull

    def _trust(self, residual: Complexes, variance: Floats, seen: Flags) -> Floats:
        misfit = smoothed(np.abs(residual) ** 2, self.pulse) / variance
        usual = max(float(np.median(misfit[seen])) if seen.any() else 0.0, 1.0)
        return np.asarray(1 / (usual + misfit / 2))

    def _stepped(self, warp: Warp, steps: Floats) -> Warp:
        gain, phase, early, ramp = np.clip(steps, -1, 1)
        middle_s, spread_s = self._span
        omega = 2 * np.pi * self.healthy.carrier_hz
        stretch = -ramp / (omega * spread_s)
        return Warp(
            stretch=warp.stretch + stretch,
            delay_s=warp.delay_s - early * self.pulse_s - stretch * middle_s,
            gain=warp.gain * np.exp(gain + 1j * (phase - omega * early * self.pulse_s)),
        )


def _levelled(signal: Complexes) -> Complexes:
    """Lets the small echoes count beside the large ones."""
    return np.asarray(signal / np.sqrt(np.abs(signal) + 1e-30))
