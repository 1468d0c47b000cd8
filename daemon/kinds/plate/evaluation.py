"""The classifier's own answers, without the fit of damage that a scan's final verdicts have."""

from collections.abc import Sequence

from ....models.networks.files import Model
from ...recordings.examples import LabelledScan
from ...records import UNKNOWN, Waveform
from .model import DAMAGED, PRISTINE, PlateModel, is_good


def classify_scans(model: Model, scans: Sequence[LabelledScan]) -> list[list[str]]:
    plate = PlateModel(model)
    return [_labels(plate, scan.waveforms) for scan in scans]


def _labels(plate: PlateModel, waveforms: Sequence[Waveform]) -> list[str]:
    log_odds = plate.log_odds(plate.scan_inputs(list(filter(is_good, waveforms))))
    labels = (DAMAGED if it > 0 else PRISTINE for it in log_odds)
    return [next(labels) if is_good(waveform) else UNKNOWN for waveform in waveforms]
