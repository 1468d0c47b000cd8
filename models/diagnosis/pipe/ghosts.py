"""Echoes that belong to no feature: reverberations, and mirrors of the other direction.

Reverberations are predicted from the strong echoes, in amplitude and phase, and subtracted, so a
defect that coincides with one is left standing. Mirrors are bounded by the measured leak.
"""

from dataclasses import dataclass

import numpy as np

from ...physics.steering import OPPOSITE, Direction
from ...schema import Complexes, Floats
from .peaks import Peak, grouped, peaks_over, widened
from .references import Curve
from .traces import Trace

_STRONG = 0.08
"""Weaker reflections than this cause no ghost that matters."""
_PREDICTION_ERROR = 0.25
_LEAK_MARGIN = 2.0
_MOST_BOUNCES = 12
# How much of the other direction a separated trace may hold, where it cannot be measured.
_WORST_LEAK = 0.12


@dataclass(frozen=True)
class Ghosts:
    reverberations: Complexes
    explained_v: Floats
    """What may be left of any ghost, once the reverberations are subtracted."""
    possible_v: Floats
    """The same, at the worst, where the recording does not show how good the steering is."""
    leak: float | None
    """The weaker of the transmit and receive nulls, as a ratio of amplitudes."""


def find_ghosts(
    traces: dict[Direction, Trace], curve: Curve, reach_m: dict[Direction, float], scaled: bool
) -> dict[Direction, Ghosts]:
    """Without a true scale the predictions are upper bounds; to subtract them would make echoes."""
    strong = {it: _strong_peaks(traces[it], it, curve, reach_m[it]) for it in traces}
    leaks = _leaks(traces, strong)
    crossings_v = {it: _crossing_v(traces, it, curve, reach_m) for it in traces}
    predicted = {it: np.zeros_like(trace.echoes) for it, trace in traces.items()}
    # A strong reverberation passes for a feature the first time round.
    for _ in range(2):
        primaries = {
            it: _gated(trace, trace.echoes - predicted[it], it, curve, reach_m[it], crossings_v[it])
            for it, trace in traces.items()
        }
        predicted = {
            it: _through_the_coils(trace, primaries[it], primaries.get(OPPOSITE[it]), curve)
            + _between_features(trace, primaries[it], it, curve, strong[it])
            for it, trace in traces.items()
        }

    ghosts = {}
    for direction, trace in traces.items():
        other = traces.get(OPPOSITE[direction])
        mirrored_v = other.envelope if other else 0 * trace.envelope
        if trace.crossed is None:
            # One ratio alone could be a defect that lies opposite the strong echo.
            share = min(_LEAK_MARGIN * min(leaks), _WORST_LEAK) if len(leaks) > 1 else 0
            # A wave that has crossed the coils shows alike in both directions.
            crossing_v = crossings_v[direction]
            explained_v = share * mirrored_v + np.minimum(crossing_v, 1.35 * mirrored_v)
            possible_v = _WORST_LEAK * mirrored_v + crossing_v
        else:
            # A mirror has passed both nulls, and a wave that crossed the coils only one.
            share = _LEAK_MARGIN * min([*leaks, _WORST_LEAK])
            explained_v = possible_v = share**2 * mirrored_v + 1.5 * share * np.abs(trace.crossed)
        predicted_v, slack_m = np.abs(predicted[direction]), trace.axis.probe.wavelength_m / 4
        explained_v = explained_v + scaled * _PREDICTION_ERROR * predicted_v
        possible_v = possible_v + (_PREDICTION_ERROR + (not scaled)) * predicted_v
        ghosts[direction] = Ghosts(
            scaled * predicted[direction],
            widened(trace.axis, explained_v, slack_m),
            widened(trace.axis, possible_v, slack_m),
            min(leaks, default=None),
        )
    return ghosts


def _crossing_v(
    traces: dict[Direction, Trace],
    direction: Direction,
    curve: Curve,
    reach_m: dict[Direction, float],
) -> Floats:
    """How much a separated trace can hold of waves that came last from the other side."""
    trace = traces[direction]
    if trace.crossed is not None or len(traces) < 2:
        return np.zeros(trace.axis.samples)
    own, other = (
        traces[it].echoes
        * (trace.axis.distance_m < reach_m[it] + trace.axis.probe.echo_length_m / 2)
        for it in (direction, OPPOSITE[direction])
    )
    return (1 + _PREDICTION_ERROR) * np.abs(_returning(trace, own, other, curve))


def _leaks(traces: dict[Direction, Trace], strong: dict[Direction, list[Peak]]) -> list[float]:
    """For each strong echo, how much of it shows where it should not. Coincidences only add."""
    leaks = []
    for direction, peaks in strong.items():
        own, other = traces[direction], traces.get(OPPOSITE[direction])
        wrong = [it.crossed for it in (own, other) if it and it.crossed is not None]
        wrong = wrong or ([other.echoes] if other else [])
        for peak in peaks if wrong else ():
            near = slice(
                *(
                    own.axis.index(peak.distance_m + side * own.axis.probe.wavelength_m)
                    for side in (-1, 1)
                )
            )
            leaks.append(max(np.abs(it[near]).max() for it in wrong) / abs(peak.volts))
    return leaks


def _strong_peaks(trace: Trace, direction: Direction, curve: Curve, to_m: float) -> list[Peak]:
    axis = trace.axis
    level_v = _STRONG * curve.volts(direction, axis.distance_m)
    peaks = peaks_over(
        axis, trace.echoes, np.maximum(level_v, _STRONG * trace.envelope.max()), to_m
    )
    return [group[0] for group in grouped(peaks, axis.probe.echo_length_m)]


def _gated(
    trace: Trace,
    echoes: Complexes,
    direction: Direction,
    curve: Curve,
    to_m: float,
    ghost_v: Floats | float = 0,
) -> Complexes:
    """The echoes that are strong enough to reverberate, whole, and nothing else."""
    axis = trace.axis
    strong = np.abs(echoes) > ghost_v + _STRONG / 3 * curve.volts(direction, axis.distance_m)
    strong[axis.index(to_m) :] = False
    edge = axis.index(axis.dead_zone_m)
    if abs(echoes[edge]) < abs(echoes[edge - 1]):
        # What is dying away as the dead zone ends is ring-down.
        strong[: edge + np.argmin(strong[edge:])] = False
    return echoes * widened(axis, strong.astype(float), axis.probe.echo_length_m / 2)


def _per(wavelet: Complexes) -> Complexes:
    """One over the wavelet, where it has any energy."""
    power = np.abs(wavelet) ** 2
    return np.asarray(wavelet.conj() / (power + 1e-3 * power.max()))


def _returning(trace: Trace, own: Complexes, other: Complexes, curve: Curve) -> Complexes:
    """Out, back past the coils, off the other side, and back to them."""
    axis = trace.axis
    per_wavelet = _per(trace.wavelet * curve.at_coils_v)
    return axis.analytic(axis.spectrum(own) * axis.spectrum(other) * per_wavelet)


def _through_the_coils(
    trace: Trace, own: Complexes, other: Complexes | None, curve: Curve
) -> Complexes:
    """The returning wave goes out again, and is reflected a third time."""
    axis = trace.axis
    reflection = axis.spectrum(own) * _per(trace.wavelet * curve.at_coils_v)
    returning = 0 * own if other is None else _returning(trace, own, other, curve)
    if trace.crossed is None:
        ghost = axis.analytic(reflection * axis.spectrum(returning))
    else:
        # Nothing returns before the first echo has; what is heard by then is ring-down.
        crossed = trace.crossed * np.maximum.accumulate(own != 0)
        ghost = axis.analytic(reflection * axis.spectrum(crossed))
        if np.abs(returning).max() > _STRONG / 4 * np.abs(own).max():
            # The wave that crossed the coils shows what the curve and the phase really are.
            return np.asarray(ghost * np.vdot(returning, crossed) / np.vdot(returning, returning))
    # The electronics' phase is unknown, and is the same for every ghost.
    clear = own == 0
    overlap = np.vdot(ghost[clear], trace.echoes[clear]) or np.vdot(ghost, trace.echoes)
    return np.asarray(ghost * np.exp(1j * np.angle(overlap)))


def _between_features(
    trace: Trace, own: Complexes, direction: Direction, curve: Curve, strong: list[Peak]
) -> Complexes:
    """Off a far feature, off the back of a nearer one, and off a far one again."""
    axis, half_m = trace.axis, trace.axis.probe.echo_length_m / 2
    per_wavelet = _per(trace.wavelet)
    total = np.zeros_like(own)
    for peak in strong[:_MOST_BOUNCES]:
        offset_m = axis.distance_m - peak.distance_m
        # Seen from behind, a feature reflects minus the conjugate of what it does from the front.
        back = -(axis.spectrum(own * (np.abs(offset_m) <= half_m)) * per_wavelet).conj()
        beyond = axis.spectrum(own * (offset_m > half_m))
        full_v = curve.volts(direction, np.array(peak.distance_m))
        total += axis.analytic(back * beyond**2 * per_wavelet) / full_v**2
    return total
