"""What a trace tells without knowing the structure: its band and its first arrival."""

import numpy as np

from ..schema import Band, Floats
from .filters import band_analytic
from .timebase import TimeBase

_ARRIVAL_SHARE_OF_PEAK = 0.3


def occupied_band_hz(volts: Floats, sample_rate_hz: float) -> Band:
    """A band wide enough to pass the trace's signal unchanged."""
    power = np.abs(np.fft.rfft(volts - volts.mean())) ** 2
    power[power < 0.01 * power.max()] = 0
    step_hz = sample_rate_hz / len(volts)
    cumulative = np.cumsum(power)
    low, high = np.searchsorted(cumulative, np.array([0.01, 0.99]) * cumulative[-1]) * step_hz
    margin_hz = max((high - low) / 2, 2 * step_hz)
    return (
        float(max(low - margin_hz, low / 2, step_hz / 2)),
        float(min(high + margin_hz, sample_rate_hz / 2)),
    )


def first_arrival_s(volts: Floats, time: TimeBase, band_hz: Band) -> float:
    """When the envelope of the first sizeable wave packet peaks."""
    envelope = np.abs(band_analytic(volts, time.sample_rate_hz, band_hz))
    start = int(np.argmax(envelope >= _ARRIVAL_SHARE_OF_PEAK * envelope.max()))
    packet = envelope[start:]
    # Ripple on the rising flank is no peak: the packet ends where the envelope has really fallen.
    fallen = np.flatnonzero(packet < 0.7 * np.maximum.accumulate(packet))
    peak = start + int(np.argmax(packet[: fallen[0] if len(fallen) else None]))
    return time.t0_s + peak / time.sample_rate_hz
