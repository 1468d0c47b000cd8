"""Measures one step: range the scope, check the shots, average them."""

import dataclasses
from functools import partial

import numpy as np

from ...drivers.instrument import InstrumentError
from ...drivers.scopes.role import Capture, Frames
from ...models.schema import Floats
from ...models.signal.arrivals import occupied_band_hz
from ...models.signal.resampling import resample
from ...models.signal.shots import (
    Average,
    average_shots,
    blank_overload,
    check_average,
    flat_topped,
)
from ..records import Quality, Step, Target, Waveform
from ..station.schema import Acquisition
from .motion import Places
from .ranging import Ranger, clipped
from .rig import Rig
from .stopping import Stopping

NO_SIGNAL, CLIPPED, UNSTEADY = "no signal", "clipped", "too many shots rejected"

_RANGING_TRIES = 8


class Measurer:
    def __init__(self, rig: Rig, settings: Acquisition) -> None:
        self._rig = rig
        self._settings = settings
        self._ranger = Ranger(settings.range_v)
        self._stopping = Stopping(settings.enough_signal_to_noise)

    def measure(self, step: Step, onward: Places | None = None) -> tuple[Waveform, ...]:
        """Each waveform is on the step's time base, whatever rate the scope gave.

        The stages may set off for `onward` after the first take, and come back if it is not good.
        """
        rig = self._rig
        rig.motion.set_off(step.positions_mm)
        if rig.switch:
            rig.switch.route(step.route)
        rig.source.load(step.drive, step.quiet_s)
        temperature_c = rig.thermometer.temperature_c() if rig.thermometer else None
        retakes, rangings = self._settings.retakes, 1
        while True:
            shots = self._stopping.shots(step)
            taken = step if shots == step.shots else step.model_copy(update={"shots": shots})
            read = partial(self._read, taken, temperature_c, rangings < _RANGING_TRIES)
            waveforms = rig.take(self._capture(taken), read, step.positions_mm, onward or {})
            onward = None
            if waveforms is None:
                rangings += 1
            elif self._stopping.suffices(step, shots, waveforms):
                if not (retakes and any(it.quality.fault == UNSTEADY for it in waveforms)):
                    return waveforms
                retakes, rangings = retakes - 1, 1

    def _capture(self, step: Step) -> Capture:
        trigger = self._settings.trigger
        range_v = {key: self._ranger.range_v(it) for key, it in _inputs(step).items()}
        return Capture(step.time.shifted(trigger.delay_s), range_v, step.shots, trigger)

    def _read(
        self, step: Step, temperature_c: float | None, may_range: bool
    ) -> tuple[Waveform, ...] | None:
        """None if the shots are to be taken again in a better range."""
        frames = {key: self._fetch(step, key) for key in _inputs(step)}
        if self._settings.auto_range:
            spoilt = [
                self._ranger.learn(it, frames[key], _window_of_input(step, key, frames[key]))
                for key, it in _inputs(step).items()
            ]
            if may_range and any(spoilt):
                return None
        return tuple(
            self._waveform(step, it, frames[it.scope_input], temperature_c) for it in step.targets
        )

    def _fetch(self, step: Step, scope_input: int) -> Frames:
        delay_s = self._settings.trigger.delay_s
        frames, wanted = self._rig.scope.fetch(scope_input), step.time.shifted(delay_s)
        if not frames.time.covers(wanted):
            raise InstrumentError(f"the scope gave ({frames.time}) for ({wanted})")
        return dataclasses.replace(frames, time=frames.time.shifted(-delay_s))

    def _waveform(
        self, step: Step, target: Target, frames: Frames, temperature_c: float | None
    ) -> Waveform:
        window = _window(step, target, frames)
        average = self._average(target, frames, window)
        fault = NO_SIGNAL if average.silent else None
        if 2 * average.used < step.shots:
            fault = CLIPPED if "clipped" in average.rejected else fault or UNSTEADY
        quality = Quality(
            fault=target.recorded_fault or fault,
            shots_used=average.used,
            shots_rejected={str(reason): count for reason, count in average.rejected.items()},
            signal_to_noise=average.signal_to_noise,
        )
        volts = blank_overload(average.volts, frames.volts, frames.rails_v, window)
        recorded_c = target.recorded_temperature_c
        return Waveform(
            target=target,
            time=step.time,
            quality=quality,
            volts=resample(volts, frames.time, step.time),
            temperature_c=temperature_c if recorded_c is None else recorded_c,
        )

    def _average(self, target: Target, frames: Frames, window: slice) -> Average:
        time, shots = frames.time, _aligned(frames)
        band_hz = target.band_hz or occupied_band_hz(
            shots[:, window].mean(axis=0), time.sample_rate_hz
        )
        spoilt = clipped(frames, window) | flat_topped(frames.volts[:, window])
        opening = np.arange(len(shots)) < self._rig.source.opening_shots
        if frames.averaged:
            witnesses = shots[:-1][~opening[:-1]]
            return check_average(
                shots[-1], frames.averaged, witnesses, time, window, band_hz, bool(spoilt.any())
            )
        return average_shots(shots, time, window, band_hz, spoilt, opening)


def _inputs(step: Step) -> dict[int, Target]:
    """Targets that share an input share its range, and so one of them stands for all."""
    return {it.scope_input: it for it in step.targets}


def _window(step: Step, target: Target, frames: Frames) -> slice:
    """Without a window of its own, a target matters from the end of the burst."""
    quiet_s = max((burst.end_s for burst in step.drive), default=step.time.t0_s)
    start_s, end_s = target.window_s or (quiet_s, step.time.end_s)
    window = frames.time.between(max(start_s, step.time.t0_s), min(end_s, step.time.end_s))
    return window if window.stop - window.start > 1 else slice(0, frames.time.samples)


def _window_of_input(step: Step, scope_input: int, frames: Frames) -> slice:
    windows = [_window(step, it, frames) for it in step.targets if it.scope_input == scope_input]
    return slice(min(it.start for it in windows), max(it.stop for it in windows))


def _aligned(frames: Frames) -> Floats:
    time, late_s = frames.time, frames.each_late_s
    if not late_s.any():
        return frames.volts
    return np.array(
        [
            resample(shot, time.shifted(float(by_s)), time)
            for shot, by_s in zip(frames.volts, late_s, strict=True)
        ]
    )
