"""Which shots of one path are fit to average, and whether their average holds a signal."""

import math
import statistics
from collections import Counter
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal

import numpy as np

from ..schema import Band, Flags, Floats, Point
from .filters import band_analytic, band_gain
from .timebase import TimeBase

Rejection = Literal["clipped", "silent", "outlier", "shutter_opening"]

# An envelope of noise alone passes this many standard deviations once in 1e7 independent samples.
_SIGNAL_OVER_NOISE = 5.7
_SILENT_STRENGTH = 0.1
_STRENGTH_TOLERANCE = 0.25
_OUTLIER_ENERGY = 4.0


@dataclass(frozen=True)
class Average:
    volts: Floats
    used: int
    rejected: dict[Rejection, int]
    signal_to_noise: float
    """The envelope's peak over the noise left in the average, both within the band."""

    @property
    def silent(self) -> bool:
        return self.signal_to_noise < _SIGNAL_OVER_NOISE


def average_shots(
    shots: Floats, time: TimeBase, window: slice, band_hz: Band, clipped: Flags, opening: Flags
) -> Average:
    """Averages the good rows of `shots`, judging only the samples in `window`.

    `opening` marks shots that a shutter may have cut. If no shot is good, all are averaged, so
    that there is something to look at, and `used` is zero.
    """
    reasons: list[Rejection | None] = ["clipped" if flag else None for flag in clipped]
    candidates = np.flatnonzero(~clipped)
    for index, reason in zip(
        candidates, _misfits(shots[candidates, window], opening[candidates]), strict=True
    ):
        reasons[index] = reason
    kept = np.flatnonzero([reason is None for reason in reasons])
    for index, reason in zip(kept, _too_weak(shots[kept, window], opening[kept]), strict=True):
        reasons[index] = reason
    good = np.array([reason is None for reason in reasons])
    whole = good & (~opening | opening.all())
    if not whole.any():  # nothing shows that the shutter was open for those that are left
        reasons = [reason or "shutter_opening" for reason in reasons]
        good = whole
    averaged = shots[good] if good.any() else shots
    # A glimpse through an opening shutter must not pass for a signal that the others lack.
    judged = shots[whole, window] if whole.any() else shots[:, window]
    signal_to_noise = _signal_to_noise(judged, time.sample_rate_hz, band_hz)
    return Average(
        volts=averaged.mean(axis=0),
        used=int(good.sum()),
        rejected=dict(Counter(reason for reason in reasons if reason)),
        signal_to_noise=signal_to_noise * math.sqrt(len(averaged) / len(judged)),
    )


def check_average(
    mean: Floats,
    count: int,
    witnesses: Floats,
    time: TimeBase,
    window: slice,
    band_hz: Band,
    clipped: bool,
) -> Average:
    """A scope's own `mean` of `count` shots is good only if single shots beside it agree."""
    rate_hz = time.sample_rate_hz
    signal_to_noise = _signal_to_noise(mean[None, window], rate_hz, band_hz)
    if clipped:
        return Average(mean, 0, {"clipped": count}, signal_to_noise)
    shape = mean[window] - mean[window].mean()
    noise_v = np.sqrt(np.mean(np.var(witnesses[:, window] - shape, axis=1)))
    # The mean's own noise is in no witness, and would make each look weak.
    energy = shape @ shape - len(shape) * noise_v**2 / (count + 1)
    scatter = noise_v * (4 * np.linalg.norm(shape) + 6 * np.sqrt(len(shape)) * noise_v / count)
    off = np.abs(witnesses[:, window] @ shape - energy).max()
    if off > max(_STRENGTH_TOLERANCE * energy, scatter):
        return Average(mean, 0, {"outlier": count}, signal_to_noise)
    return Average(mean, count, {}, signal_to_noise)


def blank_overload(mean: Floats, shots: Floats, rails_v: Point, window: slice) -> Floats:
    """Levels what clipped ahead of the window: a band filter would ring it into the window."""
    early = shots[:, : window.start]
    over = np.flatnonzero(((early <= rails_v[0]) | (early >= rails_v[1])).any(axis=0))
    if not len(over):
        return mean
    # The flanks take a while to sink from the rails into the noise.
    flank = over[-1] - over[0] + 2
    blanked = mean.copy()
    blanked[max(over[0] - flank, 0) : min(over[-1] + flank, window.start)] = mean[window].mean()
    return blanked


def flat_topped(shots: Floats) -> Flags:
    """Shots whose samples pile up at an extreme: clipped by a scope whose range is not known."""
    flags = np.zeros(len(shots), bool)
    for extreme in (shots.max(axis=1), shots.min(axis=1)):
        for index in np.flatnonzero((shots == extreme[:, None]).sum(axis=1) >= 8):
            _, counts = np.unique(shots[index], return_counts=True)
            # A quantised sine stays at most 2.4 times as long on its top level as on the next.
            flags[index] |= len(counts) > 16 and any(
                counts[end] > 3 * counts[near].max() + 4
                for end, near in ((0, slice(1, 4)), (-1, slice(-4, -1)))
            )
    return flags


def _misfits(shots: Floats, opening: Flags) -> list[Rejection | None]:
    """Compares each shot with the others, through their inner products."""
    count = len(shots)
    if count < 3:
        return [None] * count
    centred = shots - shots.mean(axis=1, keepdims=True)
    products = (centred @ centred.T).astype(float)
    energy = np.diag(products)
    shared = _median(products[~np.eye(count, dtype=bool)].reshape(count, -1))
    signal_energy = _median(shared)
    own_energy = energy - (shared**2 / signal_energy if signal_energy > 0 else 0)
    floor = 1e-4 * _median(energy)
    noise_energy = max(_median(own_energy), floor)
    # That estimate holds in strong noise. In weak noise, a change of strength leaks into it, but
    # not into what is left after projecting a shot on the sum of the quieter half.
    quieter = own_energy <= _median(own_energy)
    along = products @ quieter
    left = energy - along**2 / max(along @ quieter, 1e-30)
    disturbed = (own_energy > _OUTLIER_ENERGY * noise_energy) & (
        left > _OUTLIER_ENERGY * max(_median(left), floor)
    )
    if signal_energy <= 0:
        return ["outlier" if flag else None for flag in disturbed]

    strength = shared / signal_energy
    # In noise a shot's strength is uncertain, and must not count against it.
    scatter = max(
        1.48 * _median(np.abs(strength - 1)),
        np.sqrt(noise_energy / shots.shape[1] / signal_energy),
    )
    off = np.abs(strength - 1) > max(_STRENGTH_TOLERANCE, 4 * scatter)
    reasons: list[Rejection | None] = []
    for index in range(count):
        if off[index] and opening[index] and strength[index] < 1:
            reasons.append("shutter_opening")
        elif off[index] and abs(strength[index]) < _SILENT_STRENGTH:
            reasons.append("silent")
        else:
            reasons.append("outlier" if off[index] or disturbed[index] else None)
    return reasons


def _too_weak(shots: Floats, opening: Flags) -> list[Rejection | None]:
    """Checks the shots that a vote has kept: few shots, or an even split, can mislead one."""
    count = len(shots)
    if count < 2 or opening.all():
        return [None] * count
    centred = shots - shots.mean(axis=1, keepdims=True)
    mean = centred.mean(axis=0)
    energy = max(float(mean @ mean), 1e-30)
    strength = centred @ mean / energy
    # Four deviations of a strength, even if the noise has only 16 independent samples.
    left = np.einsum("ij,ij->i", centred, centred) / energy - strength**2
    doubt = math.sqrt(max(_median(left), 0))
    whole = strength[~opening]
    usual = max(statistics.median_high(whole), statistics.median_high(strength))
    if whole.min() + doubt < usual / 2:
        return ["outlier"] * count
    cut = opening & (strength + doubt < (1 - _STRENGTH_TOLERANCE) * usual)
    return ["shutter_opening" if flag else None for flag in cut]


def _signal_to_noise(shots: Floats, sample_rate_hz: float, band_hz: Band) -> float:
    count = len(shots)
    if count > 1:
        # Alternating signs cancel the signal and keep the noise, whatever its colour.
        paired = count - count % 2
        weights = np.zeros((2, count), shots.dtype)
        weights[0], weights[1, 0:paired:2], weights[1, 1:paired:2] = 1 / count, 1, -1
        mean, difference = band_analytic(weights @ shots, sample_rate_hz, band_hz)
        noise_v = difference.real.std() / math.sqrt(paired * count)
    else:
        mean = band_analytic(shots[0], sample_rate_hz, band_hz)
        noise_v = _white_noise_in_band_v(shots[0], sample_rate_hz, band_hz)
    peak_v = np.abs(mean).max()
    return float(peak_v / max(noise_v, 1e-6 * peak_v, 1e-12))


def _white_noise_in_band_v(volts: Floats, sample_rate_hz: float, band_hz: Band) -> float:
    """One shot has no companions, so its noise is read off the spectrum's floor."""
    length = 1 << (len(volts) - 1).bit_length()  # an awkward length takes ten times as long
    floor = _median(np.abs(np.fft.rfft(volts - volts.mean(), length)))
    share = _share_in_band(length, sample_rate_hz, band_hz)
    return float(floor * math.sqrt(share / len(volts) / math.log(2)))


@lru_cache(maxsize=16)
def _share_in_band(length: int, sample_rate_hz: float, band_hz: Band) -> float:
    return float(np.mean(band_gain(np.fft.rfftfreq(length, 1 / sample_rate_hz), band_hz) ** 2))


def _median(values: Floats) -> Any:
    """Along the last axis. For a few values, numpy's own takes ten times as long."""
    ordered, count = np.sort(values), values.shape[-1]
    return (ordered[..., (count - 1) // 2] + ordered[..., count // 2]) / 2
