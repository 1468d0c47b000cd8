"""What reaches the scope from a simulated specimen: its waves, noise, and the source's pickup."""

import numpy as np

from ...models.schema import Floats
from ...models.signal.timebase import TimeBase
from ...models.specimens.noise import SPARK_S, spark
from .bench import BenchSettings, Scene, Shot, Specimen


class NoisySpecimen:
    def __init__(self, specimen: Specimen, settings: BenchSettings, launch_delay_s: float) -> None:
        self._specimen, self._settings, self._launch_delay_s = specimen, settings, launch_delay_s
        self._rng = np.random.default_rng([settings.seed, 1])
        self._traces: dict[tuple[Scene, int, TimeBase], Floats] = {}
        self._volley = -1

    def volts(self, shots: list[Shot], scope_input: int, time: TimeBase) -> Floats:
        time = time.shifted(-self._launch_delay_s)
        # A specimen may vary from one trace to the next. That must not show within a volley, nor
        # for as long as a stage holds the probe where it was put.
        if shots[0].volley != self._volley and not shots[0].scene.positions_mm:
            self._traces, self._volley = {}, shots[0].volley
        traces = {it.scene: self._trace(it.scene, scope_input, time) for it in shots}
        clean = np.array([shot.strength * traces[shot.scene] for shot in shots], np.float32)
        volts = self._settings.shots(clean, time.sample_rate_hz, self._rng)
        if self._settings.pickup_db is not None:
            scene = shots[-1].scene
            peak_v = np.abs(traces[scene]).max() * 10 ** (self._settings.pickup_db / 20)
            span, shape = _pickup(scene, time)
            volts[:, span] += peak_v * shape
        return volts

    def _trace(self, scene: Scene, scope_input: int, time: TimeBase) -> Floats:
        key = scene, scope_input, time
        if key not in self._traces:
            self._traces = {it: trace for it, trace in self._traces.items() if it[0] == scene}
            self._traces[key] = self._specimen.trace(*key)
        return self._traces[key]


def _pickup(scene: Scene, time: TimeBase) -> tuple[slice, Floats]:
    """A copy of the generator's burst, or else a Q-switch's spark, with a peak near 1."""
    loudest = max(scene.drive, key=lambda it: abs(it.peak_to_peak_v), default=None)
    driven = loudest is not None and loudest.peak_to_peak_v != 0
    span = time.between(0, loudest.end_s if loudest and driven else SPARK_S)
    time_s = time.t0_s + np.arange(span.start, span.stop) / time.sample_rate_hz
    if loudest and driven:
        return span, 2 * loudest.volts(time_s) / loudest.peak_to_peak_v
    return span, spark(time_s)
