"""The networks that `train --arch` offers for a plate, and the settings that `--set` takes."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import Field, PositiveFloat, ValidationError

from ....models.diagnosis.plate.inputs import PULSE_SAMPLES, PlateInputs, View
from ....models.diagnosis.plate.views import STACKED_WIDTH, WAVELET_SIDE
from ....models.errors import BadInput
from ....models.networks.mlista import Architecture, Layer
from ....models.schema import Schema

# The paper's 920 to 1040 kHz, in units of its plate's A1 cut-off.
_PAPER_TONEBURSTS = (920 / 869.4, 1040 / 869.4)


class Options(Schema):
    unfoldings: int | None = Field(None, ge=0, le=20)
    layers: int | None = Field(None, ge=1, le=12)
    """Fewer drops the last ones; more repeats the last."""
    optimiser: Literal["adamw", "paper"] = "adamw"
    """The paper's is SGD with momentum 0.9, weight decay 1e-4, rate 1e-5 and batches of 3."""
    epochs: int | None = Field(None, ge=1, le=100_000)
    batch_size: int | None = Field(None, ge=1)
    learning_rate: PositiveFloat | None = None
    plates: int = Field(360, ge=10, le=20_000)
    """How many are simulated."""
    start: Path | None = None
    """A model to fine-tune, instead of training one first."""


@dataclass(frozen=True)
class Design:
    view: View
    layers: tuple[tuple[int, int, int], ...]
    """Kernels, size and stride."""
    unfoldings: int
    tonebursts: bool = False

    def architecture(self, inputs: PlateInputs, options: Options) -> Architecture:
        settings = inputs.settings
        rows, samples = {
            "compensated": (None, PULSE_SAMPLES),
            "gated": (None, inputs.gate_samples),
            "stacked": (inputs.gate_samples // STACKED_WIDTH, STACKED_WIDTH),
            "wavelet": (WAVELET_SIDE, WAVELET_SIDE),
        }[self.view]
        if self.view == "compensated":
            low, high = inputs.frequency_hz[[0, -1]] / inputs.pulse_rate_hz
        else:
            cutoff = inputs.mode(settings.thickness_mm).cutoff_hz / settings.sample_rate_hz
            low, high = (edge * cutoff for edge in _PAPER_TONEBURSTS)
        count = options.layers or len(self.layers)
        layers = (*self.layers, *[self.layers[-1]] * count)[:count]
        try:
            return Architecture(
                samples=samples,
                rows=rows,
                classes=2,
                layers=tuple(Layer(kernels=n, size=size, stride=by) for n, size, by in layers),
                unfoldings=self.unfoldings if options.unfoldings is None else options.unfoldings,
                toneburst_band=(low, high) if self.tonebursts else None,
            )
        except ValidationError:
            raise BadInput(f"the input is too short for {count} layers; --set fewer") from None


_LONG = ((61, 110, 2), (16, 8, 2), (16, 4, 1))
_STACKED = ((8, 8, 2), (16, 4, 2), (16, 2, 1))
_WAVELET = ((8, 8, 2), (16, 5, 2), (16, 3, 1))

DESIGNS = {
    "compensated": Design("compensated", ((16, 26, 2), (16, 8, 2), (16, 4, 1)), 1, tonebursts=True),
    # The paper's Table 1, in its order.
    "cnn": Design("gated", ((8, 8, 2), (16, 5, 2), (16, 4, 1)), 0),
    "ml-ista": Design("gated", _LONG, 1),
    "lw-csc": Design("gated", _LONG, 1, tonebursts=True),
    "cnn-stacked": Design("stacked", _STACKED, 0),
    "ml-ista-stacked": Design("stacked", _STACKED, 1),
    "cnn-wavelet": Design("wavelet", _WAVELET, 0),
    "ml-ista-wavelet": Design("wavelet", _WAVELET, 1),
}
