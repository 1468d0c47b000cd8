import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal

from toneburst.models.physics.tonebursts import toneburst
from toneburst.models.signal.arrivals import first_arrival_s, occupied_band_hz
from toneburst.models.signal.filters import band_filter
from toneburst.models.signal.timebase import TimeBase


def test_is_a_butterworth_run_both_ways():
    noise = np.random.default_rng(0).normal(size=6000) + 5
    sections = signal.butter(4, (825e3, 1045e3), "bandpass", fs=20e6, output="sos")
    ours, theirs = band_filter(noise, 20e6, (825e3, 1045e3)), signal.sosfiltfilt(sections, noise)
    np.testing.assert_allclose(ours[800:-800], theirs[800:-800], atol=0.005 * theirs.std())


@given(start_us=st.floats(0, 300), later_gain=st.floats(0, 2.5), khz=st.floats(100, 400))
def test_finds_the_first_packet_even_when_a_later_one_is_larger(start_us, later_gain, khz):
    time = TimeBase(sample_rate_hz=5e6, samples=4000, t0_s=-100e-6)
    since_s = time.times_s() - start_us * 1e-6
    volts = toneburst(since_s, khz * 1e3, 5) + later_gain * toneburst(since_s - 2e-4, khz * 1e3, 5)
    found_s = first_arrival_s(volts, time, occupied_band_hz(volts, 5e6))
    assert found_s * 1e6 == pytest.approx(start_us + 2500 / khz, abs=0.3)
