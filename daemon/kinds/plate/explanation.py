"""What a plate's model has learnt, and what it makes of one path."""

from pathlib import Path

import numpy as np
import torch
from matplotlib.figure import Figure, SubFigure
from scipy.special import expit

from ....models.errors import BadInput
from ....models.schema import Floats
from ...recordings.opening import open_recording
from ...recordings.shots import load_shots
from ...records import Quality, Waveform
from .model import PlateModel


def explanation_figure(model: PlateModel, recording: Path | None, path: str | None) -> Figure:
    figure = Figure(figsize=(12, 8 if recording else 4), layout="constrained")
    panels = figure.subfigures(2 if recording else 1, squeeze=False).ravel()
    inputs = model.inputs
    compensated = inputs.settings.view == "compensated"
    rate_hz = inputs.pulse_rate_hz if compensated else inputs.settings.sample_rate_hz
    kernels = model.network.dictionaries[0].detach().numpy()[:, 0]
    if model.network.architecture.rows:
        _square_kernels(panels[0], kernels)
    else:
        _kernels(panels[0], kernels, rate_hz, inputs.settings.band_hz[1])
    if recording:
        _code(panels[1], model, recording, path, rate_hz)
    return figure


def _kernels(panel: SubFigure, kernels: Floats, rate_hz: float, top_hz: float) -> None:
    shapes, spectra = panel.subplots(1, 2)
    time_us = 1e6 * np.arange(kernels.shape[1]) / rate_hz
    shapes.plot(time_us, kernels.T / np.abs(kernels).max() + np.arange(len(kernels)), "k", lw=0.8)
    shapes.set(title="First layer's kernels", xlabel="time (µs)", ylabel="kernel")
    length = 16 * kernels.shape[1]
    gains = np.abs(np.fft.rfft(kernels, length))
    spectra.plot(np.fft.rfftfreq(length, 1e3 / rate_hz), gains.T, lw=0.8)
    spectra.set(
        title="Their spectra", xlabel="frequency (kHz)", ylabel="gain", xlim=(0, top_hz / 500)
    )


def _square_kernels(panel: SubFigure, kernels: Floats) -> None:
    spectra = np.abs(np.fft.fftshift(np.fft.fft2(kernels, (32, 32)), axes=(1, 2)))
    for row, images in zip(panel.subplots(2, len(kernels)), (kernels, spectra), strict=True):
        for axes, image in zip(row, images, strict=True):
            axes.imshow(image, cmap="cividis")
            axes.set_axis_off()
    panel.suptitle("First layer's kernels, above their spectra")


def _code(
    panel: SubFigure, model: PlateModel, recording: Path, path: str | None, rate_hz: float
) -> None:
    """From the recording's last scan."""
    waveforms = [
        Waveform(
            target=it.target,
            time=it.time,
            quality=Quality(),
            volts=load_shots(it.shots_at).mean(axis=0),
        )
        for it in open_recording(recording).scans[-1].traces
        if not it.target.recorded_fault
    ]
    names = [waveform.target.path for waveform in waveforms]
    if path and path not in names:
        raise BadInput(f"{recording}: has no good path {path}; `toneburst inspect` lists its paths")
    signals = model.scan_inputs(waveforms)
    log_odds = model.log_odds(signals)
    index = names.index(path) if path else int(log_odds.argmax())
    with torch.inference_mode():
        signal, *codes = (
            it[0].numpy() for it in model.network.encode(torch.tensor(signals[[index]]))
        )

    first, *rest = panel.subplots(1, 1 + len(codes))
    if model.network.architecture.rows:
        first.imshow(signal[0], aspect="auto", cmap="cividis")
    else:
        first.plot(1e6 * np.arange(signal.size) / rate_hz, signal[0], "k", lw=0.6)
        first.set(xlabel="time (µs)")
    first.set(title=f"Input ({model.inputs.settings.view})")
    for number, (axes, code) in enumerate(zip(rest, codes, strict=True), 1):
        axes.imshow(code.reshape(len(code), -1), aspect="auto", cmap="Greys", interpolation="none")
        title = f"Layer {number}: {(code > 0).mean():.0%} active"
        axes.set(title=title, xlabel="position", ylabel="kernel")
    chance = f"{expit(log_odds[index]):.1%} likely damaged"
    panel.suptitle(f"Sparse code of {names[index]}: {chance}", parse_math=False)
