"""Measures one step: range the scope, check the shots, average them."""

import math

import numpy as np

from ...drivers.instrument import InstrumentError
from ...drivers.scopes.role import Capture, Frames
from ...models.signal.arrivals import occupied_band_hz
from ...models.signal.shots import average_shots, flat_topped
from ..records import Quality, Step, Target, Waveform
from ..station.schema import Acquisition
from .rig import Rig

NO_SIGNAL, CLIPPED, UNSTEADY = "no signal", "clipped", "too many shots rejected"

_RANGING_TRIES = 5
_RANGE_LIMITS_V = (0.005, 50.0)
# Shares of the range. A peak is aimed at the first, is left alone within the second, and is
# measured again below the third, where too few of the scope's bits are in use.
_AIM, _COMFORTABLE, _TOO_SMALL = 0.4, (0.2, 0.65), 0.08


class Measurer:
    def __init__(self, rig: Rig, settings: Acquisition) -> None:
        self._rig = rig
        self._settings = settings
        self._range_v: dict[int, float] = {}

    def measure(self, step: Step) -> tuple[Waveform, ...]:
        self._rig.move(step.positions_mm)
        if self._rig.switch:
            self._rig.switch.route(step.route)
        self._rig.source.load(step.drive, step.quiet_s)
        for _ in range(1 + self._settings.retakes):
            frames = self._shoot_in_range(step)
            waveforms = tuple(
                self._average(step, it, frames[it.scope_input]) for it in step.targets
            )
            if not any(waveform.quality.fault == UNSTEADY for waveform in waveforms):
                break
        return waveforms

    def _shoot_in_range(self, step: Step) -> dict[int, Frames]:
        for _ in range(_RANGING_TRIES):
            frames = self._shoot(step)
            if not self._settings.auto_range:
                break
            spoilt = [self._rerange(it, frames[it.scope_input]) for it in step.targets]
            if not any(spoilt):
                break
        return frames

    def _shoot(self, step: Step) -> dict[int, Frames]:
        rig, trigger = self._rig, self._settings.trigger
        range_v = {
            target.scope_input: self._range_v.setdefault(target.scope_input, self._settings.range_v)
            for target in step.targets
        }
        shots = step.shots + rig.source.opening_shots
        rig.scope.configure(Capture(step.time.shifted(trigger.delay_s), range_v, shots, trigger))
        rig.shoot(shots)
        fetched = {}
        for scope_input in range_v:
            frames = rig.scope.fetch(scope_input)
            if not math.isclose(frames.time.sample_rate_hz, step.time.sample_rate_hz):
                raise InstrumentError(
                    f"the scope sampled at {frames.time.sample_rate_hz:g} Hz instead of "
                    f"{step.time.sample_rate_hz:g} Hz; choose a rate that it offers"
                )
            from_launch = frames.time.shifted(-trigger.delay_s)
            fetched[scope_input] = Frames(frames.volts, from_launch, frames.rails_v)
        return fetched

    def _rerange(self, target: Target, frames: Frames) -> bool:
        """Sets the range for the next shots, and says whether these must be taken again."""
        range_v = self._range_v[target.scope_input]
        peak_v = float(np.abs(frames.volts[:, _window(target, frames)]).max())
        if _COMFORTABLE[0] <= peak_v / range_v <= _COMFORTABLE[1]:
            return False
        clipped = bool(_at_rails(target, frames).any())
        wanted_v = 4 * range_v if clipped else max(peak_v / _AIM, range_v / 50)
        self._range_v[target.scope_input] = wanted_v = float(np.clip(wanted_v, *_RANGE_LIMITS_V))
        return wanted_v != range_v and (clipped or peak_v < _TOO_SMALL * range_v)

    def _average(self, step: Step, target: Target, frames: Frames) -> Waveform:
        window, time = _window(target, frames), frames.time
        average = average_shots(
            frames.volts,
            time,
            window,
            target.band_hz or occupied_band_hz(frames.volts.mean(axis=0), time.sample_rate_hz),
            clipped=_at_rails(target, frames) | flat_topped(frames.volts[:, window]),
            opening=np.arange(len(frames.volts)) < self._rig.source.opening_shots,
        )
        fault = NO_SIGNAL if average.silent else None
        if 2 * average.used < step.shots:
            fault = CLIPPED if "clipped" in average.rejected else fault or UNSTEADY
        quality = Quality(
            fault=target.recorded_fault or fault,
            shots_used=average.used,
            shots_rejected={str(reason): count for reason, count in average.rejected.items()},
            signal_to_noise=average.signal_to_noise,
        )
        return Waveform(target=target, time=time, quality=quality, volts=average.volts)


def _window(target: Target, frames: Frames) -> slice:
    return frames.time.between(*target.window_s) if target.window_s else slice(None)


def _at_rails(target: Target, frames: Frames) -> np.ndarray:
    volts, (low_v, high_v) = frames.volts[:, _window(target, frames)], frames.rails_v
    return np.asarray((volts.min(axis=1) <= low_v) | (volts.max(axis=1) >= high_v))
