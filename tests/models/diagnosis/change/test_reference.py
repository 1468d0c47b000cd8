from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from echoes import BAND_HZ, TIME, echoes, least_echo_trials
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import gaussian_filter1d

from toneburst.models.diagnosis.change.baseband import smoothed
from toneburst.models.diagnosis.change.reference import Reference, TooLong
from toneburst.models.signal.filters import band_filter
from toneburst.models.signal.timebase import TimeBase

WEATHER = {
    "stretch": st.floats(-0.01, 0.01),
    "gain": st.floats(0.5, 2),
    "delay_s": st.floats(-3e-6, 3e-6),
}


@pytest.fixture(scope="module")
def reference():
    rng = np.random.default_rng(0)
    stretches = rng.permutation(np.linspace(-1e-3, 1e-3, 15))
    return Reference([(echoes(rng, it), TIME) for it in stretches], BAND_HZ, None)


@given(**WEATHER)
def test_stretch_gain_and_delay_are_found_and_are_no_change(reference, stretch, gain, delay_s):
    change = reference.compare(echoes(np.random.default_rng(1), stretch, gain, delay_s), TIME)
    assert change.excess < 1
    assert change.stretch - reference.stretches.mean() == pytest.approx(stretch, abs=2e-4)
    assert change.gain == pytest.approx(gain, rel=0.03)


@given(**WEATHER, at_s=st.floats(1.05e-3, 1.3e-3))
def test_a_new_echo_is_left_in_the_residual(reference, stretch, gain, delay_s, at_s):
    damaged, sound = (
        echoes(np.random.default_rng(1), stretch, gain, delay_s, added)
        for added in ({at_s: 0.04}, None)
    )
    change = reference.compare(damaged, TIME)
    assert change.excess > 1
    assert change.peak_s == pytest.approx(at_s * (1 + stretch) + 50e-6, abs=20e-6)
    new = band_filter(damaged - sound, TIME.sample_rate_hz, BAND_HZ)
    assert change.residual @ new / (new @ new) == pytest.approx(1, abs=0.2)
    filtered = band_filter(damaged, TIME.sample_rate_hz, BAND_HZ)
    np.testing.assert_allclose(change.expected + change.residual, filtered, atol=1e-5)


@pytest.mark.parametrize("offset_s", [0, 5e-6])
def test_a_change_on_top_of_an_old_echo_is_seen_at_any_phase(reference, offset_s):
    volts = echoes(np.random.default_rng(1), -4e-3, added={0.55e-3 + offset_s: 0.06})
    assert reference.compare(volts, TIME).excess > 1


def test_an_echo_of_the_detectable_size_is_found():
    rng = np.random.default_rng(0)
    outcomes = Counter(it for _ in range(12) for it in least_echo_trials(rng, 8))
    assert outcomes == {"sound, unchanged": 12, "found": 96}


def test_modes_that_may_move_apart_do_not_shred_a_new_echo():
    rng, early = np.random.default_rng(0), {"old": {0.3e-3: 1.0, 0.6e-3: 0.3}, "noise": 0.01}
    reference = Reference([(echoes(rng, **early), TIME)], BAND_HZ, None)
    for at_s in np.linspace(1e-3, 1.8e-3, 20):
        assert reference.compare(echoes(rng, 0.008, added={at_s: 0.05}, **early), TIME).excess > 1


def test_the_threshold_follows_the_baselines_scatter():
    rng = np.random.default_rng(0)
    excess = {}
    for noise in (0.003, 0.05):
        learnt = Reference([(echoes(rng, noise=noise), TIME) for _ in range(10)], BAND_HZ, None)
        assert learnt.compare(echoes(rng, noise=noise), TIME).excess < 1
        excess[noise] = learnt.compare(echoes(rng, added={1.2e-3: 0.04}, noise=noise), TIME).excess
    assert excess[0.003] > 1 > excess[0.05]


def test_a_glitch_among_the_baselines_does_not_blind_it():
    rng = np.random.default_rng(0)
    records = [(echoes(rng, noise=0.2 if n == 7 else 0.003), TIME) for n in range(30)]
    reference = Reference(records, BAND_HZ, None)
    assert reference.compare(echoes(rng, added={1.2e-3: 0.04}), TIME).excess > 1


def test_another_time_base_and_pickup_outside_the_window_are_no_change():
    rng = np.random.default_rng(0)
    reference = Reference([(echoes(rng), TIME) for _ in range(5)], BAND_HZ, (0.1e-3, 1))
    time = TimeBase(sample_rate_hz=800e3, samples=1700, t0_s=-50.3e-6)
    change = reference.compare(echoes(rng, added={-10e-6: 300}, time=time), time)
    assert change.excess < 1
    assert change.overlap > 0.9


@given(
    samples=st.integers(16, 300),
    t0_s=st.sampled_from([-1e-2, -1e-4, 0, 1e-2]),
    shape=st.sampled_from(["noise", "sine", "spike", "step"]),
    baselines=st.integers(1, 3),
    band_hz=st.sampled_from([None, BAND_HZ]),
)
def test_any_record_gets_figures_that_can_be_stored(samples, t0_s, shape, baselines, band_hz):
    time, n = TimeBase(sample_rate_hz=500e3, samples=samples, t0_s=t0_s), np.arange(samples)
    noise = np.random.default_rng(samples).normal(size=(2, samples))
    volts = {"noise": noise[0], "sine": np.sin(0.6 * n), "spike": n == 9, "step": n > 9}[
        shape
    ] * 1.0
    reference = Reference([(volts, time)] * baselines, band_hz, None)
    for other in (volts, noise[1], 0 * volts):
        change = reference.compare(other, time)
        assert (change.detectable_v >= 0).all()
        assert all(np.isfinite(it).all() for it in vars(replace(change, detectable_v=0)).values())


def second_mode(rng, late_s, **weather):
    """With a strong echo that moves by its own rule."""
    return echoes(rng, added={1.15e-3 + late_s: 0.5}, **weather)


def test_a_mode_that_ignores_the_stretch_is_no_change_unless_it_fades():
    rng = np.random.default_rng(0)
    reference = Reference([(second_mode(rng, 0), TIME)], BAND_HZ, None)
    assert reference.compare(second_mode(rng, -1.15e-3 * 0.006, stretch=0.006), TIME).excess < 1
    assert reference.compare(echoes(rng, 0.006, added={1.15e-3: 0.15}), TIME).excess > 1


def test_modes_may_shift_apart_only_under_a_probe_that_is_placed_anew():
    rng = np.random.default_rng(0)
    baseline, shifted = [(second_mode(rng, 0), TIME)], second_mode(rng, 3e-6)
    assert Reference(baseline, BAND_HZ, None).compare(shifted, TIME).excess > 1
    assert Reference(baseline, BAND_HZ, None, moving=True).compare(shifted, TIME).excess < 1


def test_a_long_record_of_noise_is_refused():
    time = TimeBase(sample_rate_hz=1e6, samples=400_000)
    with pytest.raises(TooLong):
        Reference([(np.random.default_rng(0).normal(size=time.samples), time)], None, None)


def test_a_wide_mean_is_still_gaussian():
    values = np.random.default_rng(0).random(5001) * np.linspace(0, 1, 5001)
    exact = gaussian_filter1d(values, 100, mode="nearest")
    np.testing.assert_allclose(smoothed(values, 100)[400:-400], exact[400:-400], atol=2e-3)
