import numpy as np
import pytest

from toneburst.daemon.dashboard.waveform_view import waveform_view
from toneburst.daemon.records import Quality, Target, Waveform
from toneburst.models.signal.timebase import TimeBase


def test_a_long_record_keeps_its_peaks_and_its_difference_from_the_baseline():
    time = TimeBase(sample_rate_hz=1e6, samples=200_000)
    taper, phase = np.hanning(time.samples), 2 * np.pi * 1e5 * time.times_s()
    target = Target(path="A-B", band_hz=(5e4, 1.5e5))
    waveform = Waveform(target=target, time=time, quality=Quality(), volts=taper * np.cos(phase))
    # Half a cycle apart, so that the two have the same outline.
    view = waveform_view(waveform, baseline=-waveform.volts)
    assert len(view["raw_v"]) < time.samples / 10
    assert (min(view["raw_v"]), max(view["raw_v"])) == pytest.approx((-1, 1), abs=0.01)
    assert max(view["difference_v"]) == pytest.approx(2, abs=0.05)
