"""Names windows that someone cut out, from what the model file alone says."""

from collections.abc import Sequence

from ....models.diagnosis.pipe.windows import WindowSettings
from ....models.errors import BadInput
from ....models.networks.files import Model
from ....models.schema import Floats
from ...recordings.examples import LabelledScan
from ...records import UNKNOWN, Waveform
from .model import Namer, likeliest


def classify_scans(model: Model, scans: Sequence[LabelledScan]) -> list[list[str]]:
    namer = Namer(model)
    return [_labels(namer, scan.waveforms) for scan in scans]


def _labels(namer: Namer, waveforms: Sequence[Waveform]) -> list[str]:
    chances = namer.chances([window_of(it, namer.settings) for it in waveforms])
    return [
        UNKNOWN if waveform.quality.fault else likeliest(it)
        for waveform, it in zip(waveforms, chances, strict=True)
    ]


def window_of(waveform: Waveform, settings: WindowSettings) -> Floats:
    try:
        settings.check(waveform.time, waveform.target.frequency_hz)
    except ValueError as error:
        raise BadInput(f"path {waveform.target.path}: {error}") from None
    return settings.resampled(waveform.volts, waveform.time)
