"""What `inspect` says of a file or a recording."""

from pathlib import Path
from typing import Any

import numpy as np

from ...models.errors import BadInput
from ..store import database
from . import manifest
from .files import read_channels, sample_files
from .opening import find_manifest, needs_manifest, open_recording
from .recording import Channel
from .shots import load_shots


def describe(path: Path) -> dict[str, Any]:
    if needs_manifest(path):
        channels = [
            _figures(str(file), channel, f"{file.relative_to(path).as_posix()} ")
            for file in sample_files(path)
            for channel in read_channels(file)
        ]
        draft = manifest.manifest_text(manifest.draft_manifest(path))
        return {"channels": channels, "manifest": draft}
    if path.is_file() and not find_manifest(path) and path.name != database.FILE_NAME:
        return {"channels": [_figures(str(path), channel) for channel in read_channels(path)]}

    recording = open_recording(path)
    channels = [
        _figures(
            trace.place,
            Channel(
                trace.target.path,
                load_shots(trace.shots_at),
                trace.time.sample_rate_hz,
                trace.time.t0_s,
            ),
            f"scan {scan.name} " if len(recording.scans) > 1 else "",
        )
        for scan in recording.scans
        for trace in scan.traces
    ]
    return {"scans": len(recording.scans), "channels": channels}


def save_draft(folder: Path) -> Path:
    if not needs_manifest(folder):
        raise BadInput(f"{folder}: --write is for a folder of scope files that has no manifest yet")
    file = folder / manifest.FILE_NAME
    try:
        file.write_text(manifest.manifest_text(manifest.draft_manifest(folder)), encoding="utf-8")
    except OSError as error:
        raise BadInput(
            f"{file}: {error.strerror}; copy the folder to where you can write"
        ) from None
    return file


def _figures(place: str, channel: Channel, prefix: str = "") -> dict[str, Any]:
    volts = channel.volts
    if not np.isfinite(volts).all():
        raise BadInput(f"{place}: {channel.name} has samples that are NaN or infinite")
    return {
        "name": prefix + channel.name,
        "frames": volts.shape[0],
        "samples": volts.shape[1],
        "sample_rate_hz": channel.sample_rate_hz,
        "t0_s": channel.t0_s,
        "min_v": float(volts.min()),
        "max_v": float(volts.max()),
        "mean_v": float(volts.mean(dtype=float)),
    }
