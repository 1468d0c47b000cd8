"""Peaks of an envelope, and the noise between them."""

from dataclasses import dataclass

import numpy as np

from ...schema import Complexes, Floats
from .traces import Axis

# Nine tenths of the envelope of Gaussian noise lies under this many times its median.
_NOISE_OVER_MEDIAN = 1.82


@dataclass(frozen=True)
class Peak:
    distance_m: float
    """Unsigned, on the trace's own axis."""
    volts: complex
    index: int


def peak_near(axis: Axis, analytic: Complexes, index: int) -> Peak:
    """Places a peak between samples."""
    before, at, after = np.abs(analytic[index - 1 : index + 2])
    curvature = before - 2 * at + after
    shift = float(np.clip((before - after) / (2 * curvature), -0.5, 0.5)) if curvature < 0 else 0
    turn = np.exp(2j * np.pi * axis.probe.burst.frequency_hz * shift / axis.rate_hz)
    return Peak((index + shift) * axis.step_m, complex(analytic[index] * turn), index)


def peaks_over(axis: Axis, analytic: Complexes, level_v: Floats, to_m: float) -> list[Peak]:
    """Those from the dead zone out to `to_m`, strongest first."""
    envelope = np.abs(analytic)
    inner = envelope[1:-1]
    tops = 1 + np.flatnonzero(
        (inner > envelope[:-2]) & (inner >= envelope[2:]) & (inner > level_v[1:-1])
    )
    tops = tops[(tops >= axis.index(axis.dead_zone_m)) & (tops <= axis.index(to_m))]
    return [peak_near(axis, analytic, index) for index in tops[np.argsort(-envelope[tops])]]


def grouped(peaks: list[Peak], span_m: float) -> list[list[Peak]]:
    """One feature can have several peaks. Each group starts with its strongest."""
    groups: list[list[Peak]] = []
    for peak in peaks:
        near = (it for it in groups if abs(it[0].distance_m - peak.distance_m) <= span_m)
        if group := next(near, None):
            group.append(peak)
        else:
            groups.append([peak])
    return groups


def noise_level(axis: Axis, envelope: Floats, to_m: float, full_v: Floats | None = None) -> Floats:
    """What nine tenths of the background stays under, with echoes left out.

    The wall's share of it fades as a full reflection `full_v` does, and the electronics' share is
    constant. It is not fitted locally, or a corroded stretch would pass for noise.
    """
    first = axis.index(axis.dead_zone_m)
    step = max(1, axis.index(axis.probe.wavelength_m / 4))
    kept = slice(first, max(axis.index(to_m), first + 1), step)
    heard_v = envelope[kept] + 1e-5 * envelope.max() + 1e-12
    shape = np.ones(axis.samples)
    if full_v is not None:
        floors_v = np.geomspace(full_v[kept][-1] / 4, 2 * full_v[0], 12)
        logs = np.log(heard_v / np.hypot(full_v[kept], floors_v[:, None]))
        scatter = np.abs(logs - np.median(logs, axis=1, keepdims=True)).mean(axis=1)
        shape = np.hypot(full_v, floors_v[scatter.argmin()])
    shares = heard_v / shape[kept]
    return np.asarray(
        _NOISE_OVER_MEDIAN * np.median(shares[shares <= 3 * np.median(shares)]) * shape
    )


def widened(axis: Axis, envelope: Floats, by_m: float) -> Floats:
    """The greatest value within `by_m` either way."""
    reach, done = axis.index(by_m), 0
    while done < reach:
        step = min(done + 1, reach - done)
        padded = np.pad(envelope, step)
        envelope = np.maximum(envelope, np.maximum(padded[: -2 * step], padded[2 * step :]))
        done += step
    return envelope
