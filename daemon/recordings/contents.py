"""What `inspect` says of a file or a recording."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...models.errors import BadInput
from . import manifest
from .drafting import draft_text
from .files import naming, read_channels, sample_files
from .indexing import require_finite
from .opening import is_indexed, open_recording
from .recording import Channel, Recording
from .shots import load_shots


@dataclass(frozen=True)
class Contents:
    about: dict[str, Any]
    channels: Iterator[dict[str, Any]]
    """The figures of each, worked out as they are asked for."""


def describe(path: Path) -> Contents:
    if is_indexed(path):
        recording = open_recording(path)
        sources = sorted({origin.source for origin in recording.origins})
        return Contents({"scans": len(recording.scans), "sources": sources}, _traces(recording))
    if not path.is_dir():
        return Contents({}, iter([_figures(path, channel) for channel in read_channels(path)]))
    channels = [
        _figures(file, channel, f"{file.relative_to(path).as_posix()} ")
        for file in sample_files(path)
        for channel in read_channels(file)
    ]
    return Contents({"manifest": draft_text(path)}, iter(channels))


def save_draft(folder: Path, contents: Contents) -> Path:
    if "manifest" not in contents.about:
        raise BadInput(f"{folder}: --write is for a folder of scope files that has no manifest yet")
    file = folder / manifest.FILE_NAME
    try:
        file.write_text(contents.about["manifest"], encoding="utf-8")
    except OSError as error:
        raise BadInput(
            f"{file}: {error.strerror}; copy the folder to where you can write"
        ) from None
    return file


def _traces(recording: Recording) -> Iterator[dict[str, Any]]:
    for scan in recording.scans:
        prefix = f"scan {scan.name} " if len(recording.scans) > 1 else ""
        # Only what tells the traces of this scan apart.
        differing = [
            key
            for key in ("channel", "frequency_hz")
            if len({getattr(it.target, key) for it in scan.traces}) > 1
        ]
        for trace in scan.traces:
            time, at = trace.time, trace.shots_at
            channel = Channel(trace.target.path, load_shots(at), time.sample_rate_hz, time.t0_s)
            known = {key: getattr(trace.target, key) for key in differing}
            known |= {"label": trace.label, "fault": trace.target.recorded_fault}
            yield _figures(at[0].file, channel, prefix) | {k: it for k, it in known.items() if it}


def _figures(file: Path, channel: Channel, prefix: str = "") -> dict[str, Any]:
    volts = channel.volts
    with naming(file):
        require_finite(volts, channel.name)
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
