import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from toneburst.models.signal.resampling import resample
from toneburst.models.signal.timebase import TimeBase

TARGET = TimeBase(sample_rate_hz=1e6, samples=300, t0_s=1e-5)


def resampled_tone(frequency_hz, ratio, lead_samples):
    t0_s = TARGET.t0_s - lead_samples / TARGET.sample_rate_hz
    source = TimeBase(sample_rate_hz=ratio * 1e6, samples=round(350 * ratio), t0_s=t0_s)
    return resample(np.cos(2 * np.pi * frequency_hz * source.times_s()), source, TARGET)


@given(st.floats(0, 4e5), st.sampled_from([1, 1.25, 1.5625, 2, 7.3]), st.floats(17, 25))
def test_a_tone_keeps_its_size_and_time(frequency_hz, ratio, lead_samples):
    expected = np.cos(2 * np.pi * frequency_hz * TARGET.times_s())
    assert np.abs(resampled_tone(frequency_hz, ratio, lead_samples) - expected).max() < 3e-3


@given(st.floats(6e5, 1e6))
def test_nothing_above_the_new_band_folds_into_it(frequency_hz):
    assert np.abs(resampled_tone(frequency_hz, 2.5, 20)).max() < 3e-3


def test_samples_already_in_place_are_untouched():
    volts = np.random.default_rng(0).normal(size=310)
    source = TimeBase(sample_rate_hz=1e6, samples=310)
    assert np.array_equal(resample(volts, source, TARGET), volts[10:])
