"""One waveform, ready to plot."""

from typing import Any

import numpy as np

from ...models.schema import Floats
from ...models.signal.arrivals import occupied_band_hz
from ...models.signal.filters import band_filter
from ...models.signal.spectrogram import spectrogram
from ..records import Waveform

_MOST_POINTS = 16_000


def waveform_view(waveform: Waveform, baseline: Floats | None = None) -> dict[str, Any]:
    target, time, volts = waveform.target, waveform.time, waveform.volts
    inside = time.between(*target.window_s) if target.window_s else slice(None)
    # Pickup outside the window can be a thousand times the signal, and would ring in the filter.
    windowed = np.zeros_like(volts)
    windowed[inside] = volts[inside] - (volts[inside].mean() if volts[inside].size else 0)
    band_hz = target.band_hz or occupied_band_hz(windowed, time.sample_rate_hz)
    picture = spectrogram(windowed, time, 1.7 * band_hz[1])
    filtered = band_filter(windowed, time.sample_rate_hz, band_hz)
    return {
        "channel": target.channel,
        "frequency_hz": target.frequency_hz,
        "band_hz": band_hz,
        "quality": waveform.quality.model_dump(),
        "time_us": (time.t0_s * 1e6, (time.end_s - 1 / time.sample_rate_hz) * 1e6),
        "window_us": target.window_s and [time_s * 1e6 for time_s in target.window_s],
        "peak_v": float(np.abs(windowed).max()),
        "raw_v": _thinned(volts),
        "filtered_v": _thinned(filtered),
        "baseline_v": None if baseline is None else _thinned(baseline),
        "difference_v": None if baseline is None else _thinned(filtered - baseline),
        "spectrogram": {
            "x": [time_s * 1e6 for time_s in picture.time_s],
            "y": [frequency_hz / 1e3 for frequency_hz in picture.frequency_hz],
            "values": picture.level_db.clip(-60).round().astype(int).tolist(),
        },
    }


def listed(values: Floats) -> Any:
    """To five digits of the largest, with null for what is not a number."""
    finite = np.isfinite(values)
    largest = np.abs(values[finite]).max(initial=1e-12)
    rounded = values.astype(float).round(4 - int(np.floor(np.log10(largest))))
    return np.where(finite, rounded, np.array(None)).tolist()


def _thinned(volts: Floats) -> Any:
    """A long record keeps each stretch's lowest and highest sample, so that no peak is lost."""
    if len(volts) > _MOST_POINTS:
        starts = np.linspace(0, len(volts), _MOST_POINTS // 2, endpoint=False).astype(int)
        ends = np.minimum.reduceat(volts, starts), np.maximum.reduceat(volts, starts)
        volts = np.stack(ends, axis=1).ravel()
    return listed(volts)
