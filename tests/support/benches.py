"""Simulated instruments on a bench whose signal is a formula, so that the truth is known."""

import numpy as np

from toneburst.drivers.scopes.role import Capture, Trigger
from toneburst.drivers.simulated.bench import Bench, BenchSettings
from toneburst.models.signal.timebase import TimeBase

FAMILIES = ("dpo5000", "mso456", "mdo3000")


class Sine:
    """Input n carries n volts."""

    def volts(self, shots, scope_input, time):
        wave = scope_input * np.sin(2e6 * time.times_s())
        return np.array([shot.strength * wave for shot in shots])


def sine_bench(**settings):
    bench = Bench(BenchSettings(**settings), Sine())
    bench.period_s = 0.1
    return bench


def capture(t0_s=0.0, frames=3, range_v=2.5, rate_hz=20e6, samples=1500, **trigger):
    time = TimeBase(sample_rate_hz=rate_hz, samples=samples, t0_s=t0_s)
    return Capture(time, {1: range_v, 2: range_v}, frames, Trigger(**trigger))


def take(scope, wanted, timeout_s=5):
    scope.configure(wanted)
    scope.arm()
    scope.wait(timeout_s)


def error_v(frames, scope_input):
    time_s = frames.time.times_s() + frames.each_late_s[:, None]
    # A simulated shot that is sampled late has nothing to interpolate from at its very ends.
    return np.abs(frames.volts - scope_input * np.sin(2e6 * time_s))[:, 3:-3].max()
