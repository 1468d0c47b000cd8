"""A record of a few echoes, simple enough to change in exactly known ways."""

from toneburst.models.diagnosis.change.reference import Reference
from toneburst.models.physics.tonebursts import toneburst
from toneburst.models.signal.timebase import TimeBase

TIME = TimeBase(sample_rate_hz=500e3, samples=1000)
BAND_HZ = (30e3, 70e3)
ECHOES = {0.3e-3: 0.1, 0.55e-3: -0.3, 0.9e-3: 0.15, 1.5e-3: 1.0, 1.75e-3: 0.2}


def echoes(rng, stretch=0.0, gain=1.0, delay_s=0.0, added=None, noise=0.003, time=TIME, old=ECHOES):
    """Stretching moves the echoes, and leaves each burst as long as it was."""
    volts = sum(
        size * toneburst(time.times_s() - at_s * (1 + stretch) - delay_s, 50e3, 5)
        for at_s, size in [*old.items(), *(added or {}).items()]
    )
    return gain * volts + rng.normal(0, noise, time.samples)


def least_echo_trials(rng, count):
    """On a random structure, the outcome for each new echo that is just of the detectable size.

    Half of them lie on an old echo. Those that would have to be as large as the largest are left.
    """
    others = rng.uniform(-0.5, 0.5, rng.integers(6))
    old = {rng.uniform(0.05e-3, 1.85e-3): size for size in (1.0, *others)}
    structure = {"old": old, "noise": rng.choice([0.001, 0.003, 0.01])}
    stretches = rng.uniform(-1, 1, rng.choice([1, 3, 6, 15])) * rng.choice([1e-5, 1e-3])
    reference = Reference([(echoes(rng, it, **structure), TIME) for it in stretches], BAND_HZ, None)
    stretch, gain = rng.uniform(-1, 1) * rng.choice([1e-3, 1e-2]), rng.uniform(0.7, 1.4)
    sound = reference.compare(echoes(rng, stretch, gain, **structure), TIME)
    yield "sound, changed" if sound.excess > 1 else "sound, unchanged"
    while count:
        at_s = rng.choice([rng.choice(list(old)) + rng.normal(0, 40e-6), rng.uniform(0, 2e-3)])
        peak = TIME.between(at_s * (1 + stretch) + 50e-6, 1).start % TIME.samples
        if (size_v := float(sound.detectable_v[peak])) < gain:
            count -= 1
            volts = echoes(rng, stretch, gain, added={at_s: size_v / gain}, **structure)
            change = reference.compare(volts, TIME)
            vouched = change.detectable_v[peak] < 1.1 * size_v
            yield "found" if change.excess > 1 else "MISSED" if vouched else "no longer vouched for"
