import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from toneburst.models.physics.tonebursts import toneburst
from toneburst.models.signal.filters import band_filter
from toneburst.models.signal.shots import average_shots, flat_topped
from toneburst.models.signal.timebase import TimeBase

TIME = TimeBase(sample_rate_hz=20e6, samples=3000)
BAND_HZ = (0.7e6, 1.3e6)
BURST = toneburst(TIME.times_s() - 50e-6, 1e6, 10)


def noisy(strengths, noise_v=0.02, seed=0):
    noise = np.random.default_rng(seed).normal(0, noise_v, (len(strengths), TIME.samples))
    return np.outer(strengths, BURST) + noise


def average(shots, clipped=()):
    order = np.arange(len(shots))
    return average_shots(shots, TIME, slice(None), BAND_HZ, np.isin(order, clipped), order < 1)


def test_each_kind_of_bad_shot_is_named_and_left_out():
    shots = noisy([0.4, 1, 1, 0, 1, 1, 1.9, 1, 1, 1, 1])
    shots[5, 2000:2040] += 1
    result = average(shots, clipped=[8])
    assert result.rejected == {"shutter_opening": 1, "silent": 1, "outlier": 2, "clipped": 1}
    assert result.used == 6
    assert np.abs(result.volts - BURST).max() < 0.05


@pytest.mark.parametrize("count", [2, 3, 4, 5, 8, 9])
def test_no_number_of_lost_shots_passes_for_a_weaker_wave(count):
    for opening in (0, 0.05, 0.2, 0.4, 0.6, 1):
        for lost in range(count):
            result = average(noisy([opening, *[0] * lost, *[1] * (count - 1 - lost)], 0.005))
            if result.used and not result.silent:
                strength = result.volts @ BURST / (BURST @ BURST)
                assert strength == pytest.approx(1, abs=0.05), (opening, lost)


@given(seed=st.integers(0, 999), count=st.integers(1, 50), noise_v=st.floats(0, 0.3))
def test_good_shots_are_kept(seed, count, noise_v):
    result = average(noisy(np.ones(count), noise_v, seed))
    assert result.used == count
    assert not result.silent


@given(seed=st.integers(0, 999), count=st.integers(1, 50))
def test_noise_alone_is_silent(seed, count):
    assert average(noisy(np.zeros(count), seed=seed)).silent


def test_noise_from_a_narrow_amplifier_is_silent_too():
    assert average(band_filter(noisy(np.zeros(8)), 20e6, BAND_HZ)).silent


@given(codes=st.floats(5, 120), samples_per_period=st.floats(8, 900))
def test_flat_tops_tell_clipping_from_coarse_steps(codes, samples_per_period):
    wave = np.sin(2 * np.pi * np.arange(5000) / samples_per_period)
    assert not flat_topped(np.rint(codes * wave)[None])[0]


def test_a_clipped_burst_is_flat_topped():
    assert flat_topped(np.clip(np.rint(200 * noisy([1])), -127, 127))[0]
