"""Makes the template of a healthy waveform from its baselines."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...schema import Band, Complexes, Floats
from .baseband import Baseband, smoothed, step_s
from .compensation import ECHO_PRECISION, Fit, Template

FAINTEST_SHARE = 1e-3
"""Of the largest echo. Nothing below it is trusted, however clean the baselines are."""

_MOST_VARIATIONS = 8


def first_template(baselines: Sequence[Baseband], band_hz: Band, noise_share: float) -> Template:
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
    # What is quietest in the record is taken for noise, unless it is too loud for that.
    quiet = min(np.quantile(level, 0.1) / level.max(), 0.01)
    noise_v = max(quiet, math.sqrt(2) * noise_share, FAINTEST_SHARE) * level.max()
    healthy = Baseband(envelope, start_s, step, first.carrier_hz)
    return Template(
        healthy, pulse_s, noise_v, np.zeros(1), np.zeros((0, len(times_s)), complex), np.zeros(0)
    )


def template_of(first: Template, fits: Sequence[Fit]) -> Template:
    aligned = np.array([fit.aligned for fit in fits])
    mean = aligned.mean(axis=0)
    scale = np.sqrt(first.noise_v**2 + ECHO_PRECISION**2 * first.power)
    deviations = ((aligned - mean) / scale).view(float)
    _, mixes = np.linalg.eigh(deviations @ deviations.T)
    main = mixes.T[::-1][: min(_MOST_VARIATIONS, len(fits) - 1)]
    stretches = np.array([fit.warp.stretch for fit in fits])
    spread = stretches - stretches.mean()
    # Conditions that the baselines met only once are healthy too, so the extremes set the sizes.
    sizes = np.abs(main).max(axis=1, keepdims=True) / 2
    return replace(
        first,
        healthy=replace(first.healthy, envelope=mean),
        stretches=stretches,
        thermal=main @ spread / (np.linalg.norm(spread) or 1),
        variations=sizes * main @ (aligned - mean),
    )


def drift_rate(template: Template, fits: Sequence[Fit]) -> Floats:
    """How fast each echo alters, as a share of itself, while the baselines stretch.

    Their noise counts as doubt about it, so baselines at one temperature give a huge rate.
    """
    spread = template.stretches - template.stretches.mean()
    if not spread.any():
        return np.full(len(template.power), 1e12)
    slope = spread @ np.array([fit.aligned for fit in fits]) / (spread @ spread)
    return np.asarray(np.sqrt(smoothed(np.abs(slope) ** 2, template.pulse) / template.power))


def passband(envelope: Complexes, pulse: float) -> Floats:
    """The echoes' amplitude spectrum, without the ripple that their spacing makes."""
    length = 1 << (len(envelope) + int(8 * pulse)).bit_length()
    lags = np.fft.fftfreq(length, 1 / length)
    correlation = np.fft.ifft(np.abs(np.fft.fft(envelope, length)) ** 2)
    power = np.abs(np.fft.fft(correlation * np.exp(-0.5 * (lags / (3 * pulse)) ** 2)))
    return np.asarray(np.sqrt(power / power.max()))
