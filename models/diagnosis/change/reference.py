"""What one waveform's baselines teach: how it looks when healthy, and how much that scatters."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...schema import Band, Complexes, Floats, Interval
from ...signal.arrivals import occupied_band_hz
from ...signal.filters import band_filter
from ...signal.timebase import TimeBase
from .baseband import Baseband, smoothed, step_s
from .compensation import ECHO_PRECISION, Fit
from .learning import FAINTEST_SHARE, drift_rate, first_template, passband, template_of

Record = tuple[Floats, TimeBase]

STEEPEST_STRETCH_PER_C = 2e-3
"""Of a flexural mode in warm resin. A metal's is a tenth of this."""

_FOLDS = 5
_MOST_STEPS = 250_000
# The scatter that is assumed, as shares of the echo at that time: with one baseline, and
# for each unit of stretch beyond the baselines.
_UNKNOWN_ECHO_SCATTER = 0.03
_SCATTER_PER_STRETCH = 3.0
# Half of a drift that is carried beyond the baselines may be wrong, within these bounds.
_STEEPEST_DRIFT, _MOST_DRIFT = 100.0, 0.08
# A probe that is off by a fifth of a wavelength shifts modes against each other: by this many
# radians, and where they overlap and cancel, by this share of the largest echo.
_PLACING = (1.3, 0.1)
# A change stands this many times above the scatter, and above a usual baseline's worst misfit.
_LEAST_LIMIT, _MARGIN = 5.0, 3.0
# Filtering and smoothing leave about half of an echo's peak, and the scatter may lie against it.
_SURE_OVER_LIMIT = 2.7


class TooLong(ValueError):
    pass


@dataclass(frozen=True)
class Change:
    index: float
    """The residual's root mean square over the healthy waveform's."""
    added: float
    """The same, but over the baselines' own strength, however weak the old echoes have become."""
    excess: float
    """The residual over what is still healthy, where that is largest. Above 1 it is a change."""
    peak_s: float
    """Where in the record that is."""
    resolution: float
    """The share by which the largest echo would have to differ to count as a change."""
    likeness: float
    """How much of the baseline is still there, from 0 to 1."""
    overlap: float
    """The share of the baseline's record that this one covers."""
    stretch: float
    gain: float
    """Over the baselines' median."""
    reach: float
    shape: Complexes
    """The residual on the baseline's times, with unit norm, for comparing one scan with another."""
    expected: Floats
    residual: Floats
    detectable_v: Floats
    """The least added echo that is sure to count if it peaks there. Infinite if not compared."""


class Reference:
    def __init__(
        self,
        records: Sequence[Record],
        band_hz: Band | None,
        window_s: Interval | None,
        noise_share: float = 0.0,
        moving: bool = False,
    ) -> None:
        """`records` are in order of time. Only `window_s` of them is compared.

        `noise_share` is the noise in the band over the largest echo, if it is known. `moving` says
        that the probe is placed anew for each record.
        """
        self._window_s, self._noise_share = window_s, noise_share
        self._placing_rad, self._placing_share = _PLACING if moving else (0.0, 0.0)
        cropped = [self._cropped(*record) for record in records]
        self._band_hz = band_hz = band_hz or _common_band_hz(cropped)
        if max(time.end_s - time.t0_s for _, time in cropped) > _MOST_STEPS * step_s(band_hz):
            raise TooLong(
                "the record is too long and too wide in band to compare; cut or filter it"
            )
        baselines = [Baseband.of(volts, time, band_hz) for volts, time in cropped]
        first = first_template(baselines, band_hz, noise_share)
        fits = [first.fit(baseline) for baseline in baselines]
        self._template = template_of(first, fits)
        self._passband = passband(self._template.healthy.envelope, self._template.pulse)
        self._energy = np.sum(np.abs(self._matched(self._template.healthy.envelope)) ** 2)
        self.stretches = self._template.stretches
        self._drift_rate = drift_rate(self._template, fits)
        gains = np.array([self._strength(fit) for fit in fits])
        self._usual_gain = float(np.median(gains))
        self.gains = gains / self._usual_gain

        # Neighbours in time share their conditions, so they are held out together.
        held_out: list[Fit] = []
        for fold in np.array_split(np.arange(len(fits)), min(_FOLDS, len(fits))):
            if others := [fit for n, fit in enumerate(fits) if n not in fold]:
                template = template_of(first, others)
                slip_rad = np.full(len(template.power), self._placing_rad)
                for n in fold:
                    fit = template.fit(baselines[n], fits[n].warp)
                    held_out.append(template.slipped(baselines[n], fit, slip_rad))
        self._scatter = self._scatter_of(held_out)
        peaks = [
            self._loudness(self._matched(fit.residual) / np.sqrt(self._allowed(fit.reach))).max()
            for fit in held_out
        ]
        self.usual_index = math.sqrt(self._scatter.sum() / self._energy)
        self._limit = max(_LEAST_LIMIT, _MARGIN * float(np.median(peaks or [0])))

    def compare(
        self, volts: Floats, time: TimeBase, degrees_away: float = 0.0, noise_share: float = 0.0
    ) -> Change:
        """`degrees_away` is from the nearest baseline, if a thermometer says.

        `noise_share` is this record's, which has more than the baselines if it has fewer shots.
        """
        template = self._template
        inside_v, inside_time = self._cropped(volts, time)
        record = Baseband.of(inside_v, inside_time, self._band_hz)
        fit = template.fit(record)
        slip_rad = self._slip_rad(fit.reach, degrees_away)
        slipped = template.slipped(record, fit, slip_rad)
        unexplained = self._matched(slipped.residual)
        more_noise = 2 * max(noise_share**2 - self._noise_share**2, 0) * template.power.max()
        allowed = self._allowed(fit.reach) + more_noise
        scaled = unexplained / np.sqrt(allowed)
        loudness = self._loudness(scaled)
        largest = template.power.argmax()
        resolution = np.sqrt(allowed / template.power.max())[largest]

        healthy = template.healthy
        left = replace(healthy, envelope=_finer(fit.residual), step_s=healthy.step_s / 2)
        left_v = (fit.warp.gain * left.analytic_at(fit.warp.backward(inside_time.times_s()))).real
        expected, residual = np.zeros((2, len(volts)), np.float32)
        residual[self._inside(time)] = left_v
        filtered_v = band_filter(inside_v, time.sample_rate_hz, self._band_hz)
        expected[self._inside(time)] = filtered_v - left_v
        detectable_v = np.full(len(volts), np.inf, np.float32)
        detectable_v[self._inside(time)] = self._detectable_v(fit, slip_rad, allowed, inside_time)
        index = math.sqrt(np.sum(np.abs(unexplained) ** 2) / self._energy)
        return Change(
            index=index,
            added=index * abs(slipped.warp.gain) / self._usual_gain,
            excess=float(loudness.max()) / self._limit,
            peak_s=float(fit.warp.forward(template.times_s)[loudness.argmax()]),
            resolution=float(resolution) * self._limit,
            likeness=self._likeness(slipped),
            overlap=float(fit.seen.mean()),
            stretch=fit.warp.stretch,
            gain=self._strength(fit) / self._usual_gain,
            reach=fit.reach,
            shape=scaled / (np.linalg.norm(scaled) or 1),
            expected=expected,
            residual=residual,
            detectable_v=detectable_v,
        )

    def _detectable_v(self, fit: Fit, slip_rad: Floats, allowed: Floats, time: TimeBase) -> Floats:
        """An echo must pass the limit with what the fit and the slipping of modes leave of it."""
        template = self._template
        limit_v = _SURE_OVER_LIMIT * self._limit * np.sqrt(allowed)
        movable_v = template.movable_v(template.healthy.envelope)
        slipped_v = 2 * np.sin(np.minimum(slip_rad, np.pi) / 2) * movable_v
        least_v = (limit_v + slipped_v) / np.maximum(1 - template.absorbed(fit), 1e-3)
        least_v[~fit.seen] = np.inf
        # All of an echo's middle must be seen that well, and not only its peak.
        times_s = fit.warp.backward(time.times_s()) + template.pulse_s * np.c_[[-0.5, 0, 0.5]]
        least_v = np.interp(times_s, template.times_s, least_v, np.inf, np.inf).max(axis=0)
        return np.asarray(abs(fit.warp.gain) * least_v)

    def _inside(self, time: TimeBase) -> slice:
        inside = time.between(*self._window_s or (time.t0_s, time.end_s))
        return inside if inside.stop > inside.start else slice(0, time.samples)

    def _cropped(self, volts: Floats, time: TimeBase) -> Record:
        """Pickup outside the window can dwarf the echoes, and would ring in the filter."""
        inside = self._inside(time)
        later = time.shifted(inside.start / time.sample_rate_hz)
        return volts[inside], later.model_copy(update={"samples": inside.stop - inside.start})

    def _matched(self, residual: Complexes) -> Complexes:
        """Damage can only scatter what was sent; interference has a spectrum of its own."""
        spectrum = np.fft.fft(residual, len(self._passband))
        return np.fft.ifft(spectrum * self._passband)[: len(residual)]

    def _scatter_of(self, held_out: Sequence[Fit]) -> Floats:
        """The power of a healthy residual at each time."""
        template = self._template
        floor = (FAINTEST_SHARE + self._placing_share) ** 2 * template.power.max()
        # What few baselines cannot show is assumed.
        share = ECHO_PRECISION + _UNKNOWN_ECHO_SCATTER / max(len(held_out), 1)
        assumed = floor + share**2 * template.power
        if not held_out:
            return np.asarray(assumed + 2 * template.noise_v**2)
        powers = np.array([np.abs(self._matched(fit.residual)) ** 2 for fit in held_out])
        totals = powers.sum(axis=1, keepdims=True) + 1e-300
        # A glitch among the baselines must not blind the station.
        powers *= np.minimum(1, 9 * np.median(totals) / totals)
        measured = smoothed(powers.mean(axis=0), 2 * template.pulse)
        return np.asarray(assumed + np.maximum(measured, np.median(measured)))

    def _slip_rad(self, reach: float, degrees_away: float) -> Floats:
        """How far each echo's phase may stray from the common stretch.

        Modes differ in how they feel temperature. Baselines at several temperatures show by how
        much; without them, any echo may be of a mode that moves much more, or not at all.
        """
        template = self._template
        stretch = max(2 * reach, STEEPEST_STRETCH_PER_C * degrees_away)
        unknown = 2 * np.pi * template.healthy.carrier_hz * np.abs(template.times_s) * stretch
        # The baselines' own variations follow a drift to first order.
        return np.asarray(np.minimum(unknown, (self._drift_rate * reach) ** 2) + self._placing_rad)

    def _allowed(self, reach: float) -> Floats:
        """The power of a healthy residual at each time, this far from the baselines."""
        drift = reach * np.minimum(self._drift_rate, _STEEPEST_DRIFT)
        share = np.hypot(_SCATTER_PER_STRETCH * reach, np.minimum(drift / 2, _MOST_DRIFT))
        return np.asarray(self._scatter + share**2 * self._template.power)

    def _strength(self, fit: Fit) -> float:
        """The gain of the echoes that have kept best: damage dims some, and a bad bond all."""
        template = self._template
        ratios = smoothed(np.abs(fit.aligned) ** 2, template.pulse) / (template.power + 1e-300)
        # Noise does not weaken with the echoes, so it must have next to no say.
        weights = np.minimum(template.power, 0.1 * template.power.max()) * fit.seen + 1e-300
        kept = np.quantile(ratios, 0.7, weights=weights, method="inverted_cdf")
        return max(abs(fit.warp.gain) * math.sqrt(kept), 1e-9)

    def _likeness(self, fit: Fit) -> float:
        """Damage may add a huge echo, or dim many; only another structure does away with all."""
        template = self._template
        kept = smoothed(np.abs(fit.residual) ** 2, template.pulse) < template.power / 2
        still_there = np.average(kept, weights=np.sqrt(template.power) * fit.seen + 1e-300)
        now, healthy = fit.aligned * fit.seen, template.healthy.envelope * fit.seen
        shared = abs(np.vdot(now, healthy)) / (np.linalg.norm(now) * np.linalg.norm(healthy) or 1)
        return float(max(still_there, shared**2))

    def _loudness(self, scaled: Complexes) -> Floats:
        return np.asarray(np.sqrt(smoothed(np.abs(scaled) ** 2, self._template.pulse)))


def _common_band_hz(records: Sequence[Record]) -> Band:
    bands = [occupied_band_hz(volts, time.sample_rate_hz) for volts, time in records]
    low_hz, high_hz = np.median(bands, axis=0)
    return float(low_hz), float(high_hz)


def _finer(envelope: Complexes) -> Complexes:
    """At twice the rate."""
    padded = np.fft.fftshift(np.fft.fft(envelope, 2 * len(envelope)))
    return 2 * np.fft.ifft(np.fft.ifftshift(np.pad(padded, len(envelope))))[: 2 * len(envelope)]
