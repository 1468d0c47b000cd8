"""A record of a few echoes, simple enough to change in exactly known ways."""

from toneburst.models.physics.tonebursts import toneburst
from toneburst.models.signal.timebase import TimeBase

TIME = TimeBase(sample_rate_hz=500e3, samples=1000)
BAND_HZ = (30e3, 70e3)
ECHOES = {0.3e-3: 0.1, 0.55e-3: -0.3, 0.9e-3: 0.15, 1.5e-3: 1.0, 1.75e-3: 0.2}


def echoes(rng, stretch=0.0, gain=1.0, delay_s=0.0, added=None, noise=0.003, time=TIME):
    """Stretching moves the echoes, and leaves each burst as long as it was."""
    volts = sum(
        size * toneburst(time.times_s() - at_s * (1 + stretch) - delay_s, 50e3, 5)
        for at_s, size in [*ECHOES.items(), *(added or {}).items()]
    )
    return gain * volts + rng.normal(0, noise, time.samples)
