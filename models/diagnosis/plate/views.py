"""What a network is shown of each path: the compensated pulse, or one of the paper's inputs."""

from dataclasses import replace

import numpy as np

from ...schema import Complexes, Floats
from ...signal.filters import band_filter
from .calibration import Calibration
from .inputs import PlateInputs, Traces

STACKED_WIDTH = 30
WAVELET_SIDE = 32
_WAVELET_PERIODS = 3.0


def network_inputs(
    inputs: PlateInputs, traces: Traces, spectra: Complexes, calibration: Calibration
) -> Floats:
    """The paper's views are made from the traces alone, and the compensated one from the rest."""
    settings = inputs.settings
    if settings.view == "compensated":
        compensated = inputs.compensated(spectra, traces.lengths_mm, calibration.thickness_mm)
        return inputs.pulses(compensated, calibration.reference)

    filtered = [band_filter(it, settings.sample_rate_hz, settings.band_hz) for it in traces.volts]
    signals, _ = inputs.gated(replace(traces, volts=filtered))
    if settings.view == "wavelet":
        signals = _scalograms(inputs, signals)
    elif settings.view == "stacked":
        rows = inputs.gate_samples // STACKED_WIDTH
        signals = signals[:, : rows * STACKED_WIDTH].reshape(-1, rows, STACKED_WIDTH)
    peaks = np.abs(signals).max(axis=tuple(range(1, signals.ndim)), keepdims=True)
    return np.asarray(signals / (peaks + 1e-20), np.float32)


def _scalograms(inputs: PlateInputs, gated: Floats) -> Floats:
    """The magnitude of the Morlet transform, as (path, frequency, time)."""
    time_s = np.arange(inputs.gate_samples) / inputs.settings.sample_rate_hz
    lag_s = time_s[:, None] - np.linspace(0, time_s[-1], WAVELET_SIDE)
    rows = []
    for frequency_hz in np.linspace(*inputs.settings.band_hz, WAVELET_SIDE):
        periods = frequency_hz * lag_s
        morlet = np.exp(-0.5 * (periods / _WAVELET_PERIODS) ** 2 - 2j * np.pi * periods)
        rows.append(frequency_hz * np.abs(gated @ morlet))
    return np.stack(rows, axis=1)
