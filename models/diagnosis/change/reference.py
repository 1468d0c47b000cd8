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
from .compensation import Fit, Template

Record = tuple[Floats, TimeBase]

STEEPEST_STRETCH_PER_C = 2e-3
"""Of a flexural mode in warm resin. A metal's is a tenth of this."""

_MOST_VARIATIONS = 8
_FOLDS = 5
_LEAST_ECHO_SCATTER = 0.01
_UNKNOWN_ECHO_SCATTER = 0.03
_SCATTER_PER_STRETCH = 5.0
_SCATTER_PER_SLIP = 0.06
_LEAST_SCATTER_OF_PEAK = 1e-3
_LEAST_LIMIT = 5.0
_MARGIN = 3.0


@dataclass(frozen=True)
class Change:
    index: float
    """The residual's root mean square over the healthy waveform's."""
    excess: float
    """The residual over what is still healthy, where that is largest. Above 1 it is a change."""
    peak_s: float
    """Where in the record that is."""
    likeness: float
    """The share of the baseline's echoes that are still there, from 0 to 1."""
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


class Reference:
    def __init__(
        self, records: Sequence[Record], band_hz: Band | None, window_s: Interval | None
    ) -> None:
        """`records` are in order of time. Only `window_s` of them is compared."""
        self._window_s = window_s
        cropped = [self._cropped(*record) for record in records]
        self._band_hz = band_hz = band_hz or _common_band_hz(cropped)
        baselines = [Baseband.of(volts, time, band_hz) for volts, time in cropped]
        first = _first_template(baselines, band_hz)
        fits = [first.fit(baseline) for baseline in baselines]
        self._template = _template_of(first, fits)
        self._passband = _passband(self._template.healthy.envelope, self._template.pulse)
        self._energy = np.sum(np.abs(self._matched(self._template.healthy.envelope)) ** 2)
        self.stretches = self._template.stretches
        self._slip_rate = _slip_rate(self._template, fits)
        gains = np.array([abs(fit.warp.gain) for fit in fits])
        self._usual_gain = float(np.median(gains))
        self.gains = gains / self._usual_gain

        # Neighbours in time share their conditions, so they are held out together.
        held_out: list[Fit] = []
        for fold in np.array_split(np.arange(len(fits)), min(_FOLDS, len(fits))):
            if others := [fit for n, fit in enumerate(fits) if n not in fold]:
                template = _template_of(first, others)
                held_out += [template.fit(baselines[n], fits[n].warp) for n in fold]
        self._scatter = self._scatter_of(held_out)
        peaks = [self._loudness(self._scaled(fit, np.zeros(1))).max() for fit in held_out]
        self._limit = max(_LEAST_LIMIT, _MARGIN * float(np.median(peaks or [0])))

    def compare(self, volts: Floats, time: TimeBase, degrees_away: float = 0.0) -> Change:
        """`degrees_away` is from the nearest baseline, if a thermometer says."""
        template = self._template
        inside_v, inside_time = self._cropped(volts, time)
        record = Baseband.of(inside_v, inside_time, self._band_hz)
        fit = template.fit(record)
        slip_rad = self._slip_rad(fit.reach, degrees_away)
        slipped = template.slipped(record, fit, slip_rad)
        unexplained = self._matched(slipped.residual)
        scaled = self._scaled(slipped, slip_rad)
        loudness = self._loudness(scaled)
        echoes = np.sqrt(template.power) * fit.seen + 1e-30
        kept = smoothed(np.abs(unexplained) ** 2, template.pulse) < template.power / 2

        healthy = template.healthy
        left = replace(healthy, envelope=_finer(fit.residual), step_s=healthy.step_s / 2)
        left_v = (fit.warp.gain * left.analytic_at(fit.warp.backward(inside_time.times_s()))).real
        expected, residual = np.zeros((2, len(volts)), np.float32)
        residual[self._inside(time)] = left_v
        filtered_v = band_filter(inside_v, time.sample_rate_hz, self._band_hz)
        expected[self._inside(time)] = filtered_v - left_v
        return Change(
            index=math.sqrt(np.sum(np.abs(unexplained) ** 2) / self._energy),
            excess=float(loudness.max()) / self._limit,
            peak_s=float(fit.warp.forward(template.times_s)[loudness.argmax()]),
            likeness=float(np.average(kept & fit.seen, weights=echoes)),
            overlap=float(fit.seen.mean()),
            stretch=fit.warp.stretch,
            gain=abs(slipped.warp.gain) / self._usual_gain,
            reach=fit.reach,
            shape=scaled / (np.linalg.norm(scaled) or 1),
            expected=expected,
            residual=residual,
        )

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
        floor = _LEAST_SCATTER_OF_PEAK**2 * template.power.max()
        # What few baselines cannot show is assumed.
        share = _LEAST_ECHO_SCATTER + _UNKNOWN_ECHO_SCATTER / max(len(held_out), 1)
        assumed = floor + share**2 * template.power
        if not held_out:
            return np.asarray(assumed + template.noise_v**2)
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
        return unknown if self._slip_rate is None else np.minimum(unknown, self._slip_rate * reach)

    def _scaled(self, fit: Fit, slip_rad: Floats) -> Complexes:
        """The residual in units of what is healthy at each time, this far from the baselines."""
        share = np.hypot(
            _SCATTER_PER_STRETCH * fit.reach, _SCATTER_PER_SLIP * np.minimum(slip_rad, 1)
        )
        allowed = self._scatter + share**2 * self._template.power
        return np.asarray(self._matched(fit.residual) / np.sqrt(allowed))

    def _loudness(self, scaled: Complexes) -> Floats:
        return np.asarray(np.sqrt(smoothed(np.abs(scaled) ** 2, self._template.pulse)))


def _common_band_hz(records: Sequence[Record]) -> Band:
    bands = [occupied_band_hz(volts, time.sample_rate_hz) for volts, time in records]
    low_hz, high_hz = np.median(bands, axis=0)
    return float(low_hz), float(high_hz)


def _first_template(baselines: Sequence[Baseband], band_hz: Band) -> Template:
    """From the baseline that is most like the rest."""
    first, step = baselines[0], step_s(band_hz)
    start_s = first.start_s
    times_s = start_s + step * np.arange(max(int((first.end_s - start_s) / step), 2))
    stack = np.array([baseline.at(times_s) for baseline in baselines])
    units = stack / (np.linalg.norm(stack, axis=1, keepdims=True) + 1e-300)
    envelope = stack[np.abs(units @ units.conj().T).sum(axis=1).argmax()] + 1e-15

    power = np.abs(np.fft.fft(envelope)) ** 2
    power[power < 0.01 * power.max()] = 0
    hz = np.fft.fftfreq(len(power), step)
    width_hz = math.sqrt(np.cov(hz, aweights=power, ddof=0))
    pulse_s = min(1 / (2 * np.pi * width_hz + 1e-30), len(times_s) * step / 16)
    level = np.abs(envelope)
    noise_v = max(
        min(np.quantile(level, 0.1), 0.01 * level.max()), _LEAST_SCATTER_OF_PEAK * level.max()
    )
    healthy = Baseband(envelope, start_s, step, first.carrier_hz)
    return Template(healthy, pulse_s, noise_v, np.zeros(1), np.zeros((0, len(times_s)), complex))


def _template_of(first: Template, fits: Sequence[Fit]) -> Template:
    aligned = np.array([fit.aligned for fit in fits])
    mean = aligned.mean(axis=0)
    scale = np.sqrt(first.noise_v**2 + 0.02**2 * first.power)
    deviations = ((aligned - mean) / scale).view(float)
    _, mixes = np.linalg.eigh(deviations @ deviations.T)
    main = mixes.T[::-1][: min(_MOST_VARIATIONS, len(fits) - 1)]
    return replace(
        first,
        healthy=replace(first.healthy, envelope=mean),
        stretches=np.array([fit.warp.stretch for fit in fits]),
        variations=main @ (aligned - mean) / math.sqrt(len(fits)),
    )


def _slip_rate(template: Template, fits: Sequence[Fit]) -> Floats | None:
    """How fast each echo turns as the baselines stretch. Their noise counts as doubt about it."""
    spread = template.stretches - template.stretches.mean()
    if not spread.any():
        return None
    slope = spread @ np.array([fit.aligned for fit in fits]) / (spread @ spread)
    turning = (slope * np.exp(-1j * np.angle(template.healthy.envelope))).imag
    return np.asarray(np.sqrt(smoothed(turning**2, template.pulse) / (template.power + 1e-300)))


def _passband(envelope: Complexes, pulse: float) -> Floats:
    """The echoes' amplitude spectrum, without the ripple that their spacing makes."""
    length = 1 << (len(envelope) + int(8 * pulse)).bit_length()
    lags = np.fft.fftfreq(length, 1 / length)
    correlation = np.fft.ifft(np.abs(np.fft.fft(envelope, length)) ** 2)
    power = np.abs(np.fft.fft(correlation * np.exp(-0.5 * (lags / (3 * pulse)) ** 2)))
    return np.asarray(np.sqrt(power / power.max()))


def _finer(envelope: Complexes) -> Complexes:
    """At twice the rate."""
    padded = np.fft.fftshift(np.fft.fft(envelope, 2 * len(envelope)))
    return 2 * np.fft.ifft(np.fft.ifftshift(np.pad(padded, len(envelope))))[: 2 * len(envelope)]
