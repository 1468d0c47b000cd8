"""A recording's waveforms with their labels, for training and evaluation."""

from dataclasses import dataclass
from pathlib import Path

from ...models.errors import BadInput
from ..records import Quality, Waveform
from .opening import open_recording
from .recording import RecordedScan
from .shots import load_shots


@dataclass(frozen=True)
class LabelledScan:
    recorded: RecordedScan
    waveforms: list[Waveform]
    labels: list[str | None]


def labelled_scans(path: Path) -> list[LabelledScan]:
    """Scans without any label are left out."""
    scans = [scan for scan in open_recording(path).scans if any(it.label for it in scan.traces)]
    if not scans:
        raise BadInput(
            f"{path}: has no labels; add a `label` column to its manifest.csv, or correct labels "
            "in the dashboard"
        )
    return [
        LabelledScan(
            scan,
            [
                Waveform(
                    target=trace.target,
                    time=trace.time,
                    quality=Quality(fault=trace.target.recorded_fault, shots_used=trace.shots),
                    volts=load_shots(trace.shots_at).mean(axis=0),
                )
                for trace in scan.traces
            ],
            [trace.label for trace in scan.traces],
        )
        for scan in scans
    ]
