"""Picks and sizes the echoes of both directions at one frequency."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ...physics.steering import SIGNS, Direction
from ...physics.torsion import NEPERS_PER_DB, Pipe
from ...schema import Complexes, Floats
from .ghosts import Ghosts, find_ghosts
from .peaks import Peak, grouped, noise_level, peaks_over, widened
from .references import Curve, KnownFeature, Matches, end_phase, fit_curve, match
from .traces import Axis, Trace
from .windows import cut_window

FEATURE_SPAN_WAVELENGTHS = 3.5
"""Peaks this near a stronger one belong to the same feature."""

# A reflection this strong leaves too little to see beyond it.
_BLOCKING = 0.5
# How much of a declared feature's echo may be left once its ideal shape is subtracted.
_SHAPE_ERROR = 0.1
# The curve may overstate a full reflection by this factor.
_CURVE_ERROR = 1.2
# Within this share of an echo's length, a defect's echo goes out with the declared feature's.
_SUBTRACTED_WITH_IT = 0.6
_FLEXURAL_SHARE, _FLEXURAL_ORDER = 0.2, 3


@dataclass(frozen=True)
class Echo:
    distance_m: float
    """Signed."""
    reflection: float
    over_noise: float
    window: Floats = field(repr=False)
    """What a classifier sees."""
    length_m: float = 0.0
    """From its first peak to its last."""
    known: KnownFeature | None = None
    thickens: bool | None = None
    """Whether its phase is that of added metal. None without a declared feature to compare."""
    may_be_ghost: bool = False


@dataclass(frozen=True)
class Side:
    trace: Trace
    full_v: Floats
    noise_v: Floats
    call_v: Floats
    """The call level, raised wherever noise or a ghost could reach it."""
    detectable_v: Floats
    """The least echo that is sure to pass it. Infinite at a declared feature."""
    echoes: list[Echo]
    set_aside: list[tuple[float, float]]
    """The signed distance and the reflection of each echo that ghosts explain."""
    reach_m: float
    """On the trace's axis: to the first end, or as far as the record goes."""
    range_m: float
    possible_end_m: float
    """Unsigned: the first undeclared echo that may be an end. Infinite if there is none."""
    leak: float | None
    still_ringing: bool


@dataclass(frozen=True)
class Survey:
    sides: dict[Direction, Side]
    matches: Matches
    speed: float
    """Multiplies a distance on a trace's axis to give the real one."""
    curve: Curve
    scaled: bool
    """If not, the strongest echo stands in for a full reflection, and sizes are lower bounds."""

    @property
    def axis(self) -> Axis:
        return next(iter(self.sides.values())).trace.axis

    @property
    def echoes(self) -> list[Echo]:
        return [echo for side in self.sides.values() for echo in side.echoes]


def survey(
    traces: dict[Direction, Trace],
    pipe: Pipe,
    known: Sequence[KnownFeature],
    full_echo_v: float | None,
    call_level: float,
    expected_speed: float,
) -> Survey:
    matches, speed = match(traces, known, expected_speed)
    nepers_per_m = 2 * NEPERS_PER_DB * pipe.attenuation_db_per_m
    fitted = fit_curve(matches, full_echo_v, nepers_per_m)
    curve = fitted or _assumed_curve(traces, nepers_per_m)
    reach_m = {
        direction: _reach_m(trace, direction, fitted, matches)
        for direction, trace in traces.items()
    }
    ghosts = find_ghosts(traces, curve, reach_m, scaled=fitted is not None)
    sides = {
        it: _Picker(traces[it], it, curve, matches, speed).side(
            ghosts[it], reach_m[it], call_level, pipe
        )
        for it in traces
    }
    return Survey(sides, matches, speed, curve, scaled=fitted is not None)


def valid_range_m(axis: Axis, call_v: Floats, noise_v: Floats, reach_m: float) -> float:
    """Where the call level sinks to 6 dB above the noise."""
    sunk = (call_v < 2 * noise_v) & (axis.distance_m >= axis.dead_zone_m)
    return float(min([reach_m, *axis.distance_m[sunk][:1]]))


def _assumed_curve(traces: dict[Direction, Trace], nepers_per_m: float) -> Curve:
    trace = max(traces.values(), key=lambda it: it.envelope.max())
    index = trace.envelope.argmax()
    at_coils_v = trace.envelope[index] * np.exp(nepers_per_m * trace.axis.distance_m[index])
    return Curve(max(at_coils_v, 1e-12), dict.fromkeys(SIGNS, nepers_per_m), {})


def _reach_m(trace: Trace, direction: Direction, curve: Curve | None, matches: Matches) -> float:
    axis = trace.axis
    own = {it: peak for it, peak in matches.items() if it.direction == direction}
    ends = [peak for it, peak in own.items() if it.label == "pipe_end"]
    if curve and not ends:
        level_v = np.maximum(
            _BLOCKING * curve.volts(direction, axis.distance_m),
            3 * noise_level(axis, trace.envelope, axis.last_m),
        )
        ends = peaks_over(axis, trace.echoes, level_v, axis.last_m)
    return min([axis.last_m, *(it.distance_m + axis.probe.wavelength_m / 4 for it in ends)])


class _Picker:
    def __init__(
        self, trace: Trace, direction: Direction, curve: Curve, matches: Matches, speed: float
    ) -> None:
        self._trace, self._axis = trace, trace.axis
        self._scale = SIGNS[direction] * speed
        self._full_v = curve.volts(direction, trace.axis.distance_m)
        self._nepers_per_m = curve.nepers_per_m[direction]
        self._known = {it: peak for it, peak in matches.items() if it.direction == direction}
        self._end_phase = end_phase(matches, direction)
        # Past the last declared feature nothing checks the attenuation, so it may be double.
        self._checked_m = max((it.distance_m for it in self._known.values()), default=0)
        unchecked_m = np.maximum(trace.axis.distance_m - self._checked_m, 0)
        self._further_loss = np.exp(np.minimum(self._nepers_per_m * unchecked_m, 20))

    def side(self, ghosts: Ghosts, reach_m: float, call_level: float, pipe: Pipe) -> Side:
        axis = self._axis
        real = self._trace.echoes - ghosts.reverberations
        rest, shadow_v = self._without_known(real)
        noise_v = noise_level(axis, np.abs(rest), reach_m, self._full_v)
        plain_v = call_level * self._full_v
        range_m = valid_range_m(axis, plain_v, noise_v, reach_m)
        plain_v = np.maximum(plain_v, 2.4 * noise_v)

        def raised_by(ghost_v: Floats) -> Floats:
            return np.asarray(np.maximum(plain_v, ghost_v + shadow_v + 1.5 * noise_v))

        call_v, sure_v = raised_by(ghosts.explained_v), raised_by(ghosts.possible_v)
        # What has not yet died away when the dead zone ends may be the coils' own ringing.
        edge = axis.index(axis.dead_zone_m)
        ringing = (
            int(np.argmin(np.abs(rest[edge:]) > call_v[edge:] / 2))
            if abs(rest[edge]) > call_v[edge]
            else 0
        )
        sure_v[edge : edge + ringing] = np.inf
        echoes = [self._echo([peak], real, noise_v, known=it) for it, peak in self._known.items()]
        span_m = FEATURE_SPAN_WAVELENGTHS * axis.probe.wavelength_m
        for group in grouped(peaks_over(axis, rest, call_v, reach_m), span_m):
            top = group[0]
            if any(abs(it.volts) > call_v[it.index] for it in group):
                doubtful = all(abs(it.volts) < sure_v[it.index] for it in group)
                echoes.append(self._echo(group, rest, noise_v, may_be_ghost=doubtful))
                call_v = np.maximum(call_v, self._flexural_v(top, pipe))

        set_aside = [
            (self._scale * top.distance_m, abs(top.volts) / self._full_v[top.index])
            for top, *_ in grouped(peaks_over(axis, rest, plain_v, reach_m), span_m)
            if all(abs(it.distance_m - self._scale * top.distance_m) > span_m for it in echoes)
        ]
        # Noise and ghosts can lie against a defect's echo as well as pass for one.
        passing_v = call_v + ghosts.possible_v + shadow_v + 1.5 * noise_v
        return Side(
            trace=self._trace,
            full_v=self._full_v,
            noise_v=noise_v,
            call_v=call_v,
            detectable_v=self._detectable_v(passing_v),
            echoes=echoes,
            set_aside=set_aside,
            reach_m=reach_m,
            range_m=abs(self._scale) * range_m,
            possible_end_m=abs(self._scale) * self._possible_end_m(noise_v, reach_m),
            leak=ghosts.leak,
            still_ringing=ringing > 0,
        )

    def _detectable_v(self, passing_v: Floats) -> Floats:
        distance_m, known_m = self._axis.distance_m, [it.distance_m for it in self._known.values()]
        curve_error = _CURVE_ERROR * self._further_loss
        off_m = np.abs(distance_m[:, None] - known_m)
        masked = (off_m < _SUBTRACTED_WITH_IT * self._axis.probe.echo_length_m).any(axis=1)
        return np.where(masked, np.inf, curve_error * passing_v)

    def _possible_end_m(self, noise_v: Floats, reach_m: float) -> float:
        """Without a scale the strongest echo may be an end, and so may any half as large."""
        level_v = np.maximum(_BLOCKING * self._full_v / self._further_loss, 3 * noise_v)
        from_m = self._checked_m + self._axis.probe.echo_length_m / 2
        peaks = peaks_over(self._axis, self._trace.echoes, level_v, reach_m)
        return min((it.distance_m for it in peaks if it.distance_m > from_m), default=np.inf)

    def _without_known(self, echoes: Complexes) -> tuple[Complexes, Floats]:
        """Takes the declared features out, so that a defect beside one shows."""
        shadow_v = np.zeros(len(echoes))
        for peak in self._known.values():
            shape = self._trace.echo_at(peak.distance_m)
            basis = np.column_stack([shape, np.gradient(shape)])
            echoes = echoes - basis @ np.linalg.lstsq(basis, echoes)[0]
            shadow_v += _SHAPE_ERROR * abs(peak.volts) * np.abs(shape)
        return echoes, widened(self._axis, shadow_v, 0.6 * self._axis.probe.wavelength_m)

    def _flexural_v(self, peak: Peak, pipe: Pipe) -> Floats:
        """How strong the slower modes that trail a defect's echo can be."""
        frequency_hz = np.array(0.85 * self._axis.probe.burst.frequency_hz)
        share = max(float(pipe.flexural_share(_FLEXURAL_ORDER, frequency_hz).real), 0.5)
        behind_m = self._axis.distance_m - peak.distance_m
        last_m = peak.distance_m * (1 / share - 1) / 2 + 2 * self._axis.probe.echo_length_m
        return np.where((behind_m > 0) & (behind_m < last_m), _FLEXURAL_SHARE * abs(peak.volts), 0)

    def _echo(
        self,
        peaks: list[Peak],
        analytic: Complexes,
        noise_v: Floats,
        known: KnownFeature | None = None,
        may_be_ghost: bool = False,
    ) -> Echo:
        top = peaks[0]
        spread_m = [it.distance_m for it in peaks if abs(it.volts) > 0.25 * abs(top.volts)]
        full_v = self._full_v[top.index]
        return Echo(
            distance_m=self._scale * top.distance_m,
            reflection=abs(top.volts) / full_v,
            over_noise=abs(top.volts) / noise_v[top.index],
            window=cut_window(self._axis, analytic, min(spread_m)) / full_v,
            length_m=float(np.ptp(spread_m)),
            known=known,
            thickens=(top.volts / self._end_phase).imag < 0 if self._end_phase else None,
            may_be_ghost=may_be_ghost,
        )
