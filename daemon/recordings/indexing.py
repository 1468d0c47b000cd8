"""Checks a manifest's rows against their files, and groups them into scans and traces."""

import math
from pathlib import Path

import numpy as np

from ...models.errors import BadInput
from ...models.signal.timebase import TimeBase
from ..records import Target
from .files import read_channels
from .manifest import Row
from .recording import Channel, Locator, RecordedScan, RecordedTrace

_FEWEST_SAMPLES = 16


def index_rows(folder: Path, rows: dict[str, Row]) -> tuple[RecordedScan, ...]:
    scans: dict[str | None, dict[object, RecordedTrace]] = {}
    members: dict[str | None, list[Row]] = {}
    for place, row in rows.items():
        try:
            trace = _trace(folder, place, row)
            traces = scans.setdefault(row.scan, {})
            key = (row.path, row.frequency_hz, trace.target.channel)
            traces[key] = _joined(traces[key], trace) if key in traces else trace
        except (ValueError, BadInput) as error:
            raise BadInput(f"{place}: {error}") from None
        members.setdefault(row.scan, []).append(row)
    if None in scans and len(scans) > 1:
        place = next(iter(scans[None].values())).place
        raise BadInput(f"{place}: has no scan, though other rows do; fill it in")
    return tuple(_scan(members[name], tuple(it.values())) for name, it in scans.items())


def _scan(rows: list[Row], traces: tuple[RecordedTrace, ...]) -> RecordedScan:
    temperatures_c = [row.temperature_c for row in rows if row.temperature_c is not None]
    return RecordedScan(
        name=rows[0].scan,
        recorded_at=next((row.time for row in rows if row.time), None),
        temperature_c=float(np.median(temperatures_c)) if temperatures_c else None,
        traces=traces,
    )


def _trace(folder: Path, place: str, row: Row) -> RecordedTrace:
    file = (folder / row.file).resolve()
    channels = read_channels(file)
    index = _channel_index(channels, row)
    channel = channels[index]
    frames = _frames(channel, row)
    return RecordedTrace(
        place=place,
        target=Target(
            path=row.path,
            channel=(row.channel or channel.name).upper(),
            frequency_hz=row.frequency_hz,
            tx_mm=None if row.tx_x_mm is None else (row.tx_x_mm, row.tx_y_mm or 0),
            rx_mm=None if row.rx_x_mm is None else (row.rx_x_mm, row.rx_y_mm or 0),
        ),
        time=TimeBase(
            sample_rate_hz=_sample_rate_hz(channel, row),
            samples=frames.shape[1],
            t0_s=channel.t0_s if row.t0_s is None else row.t0_s,
        ),
        timed_from_trigger=channel.sample_rate_hz is not None and row.t0_s is None,
        shots=len(frames),
        shots_at=(Locator(file=file, channel=index, row=row.row),),
        label=row.label,
    )


def _channel_index(channels: list[Channel], row: Row) -> int:
    if any(channel.peak_detected for channel in channels):
        raise ValueError(
            f"{row.file} holds min/max pairs, not a waveform; record in Sample or Average mode"
        )
    if len(channels) == 1:
        return 0
    names = [channel.name.upper() for channel in channels]
    for name in (row.channel or "").upper(), f"CH{row.channel}":
        if name in names:
            return names.index(name)
    raise ValueError(f"{row.file} has the channels {', '.join(names)}; name one under `channel`")


def _frames(channel: Channel, row: Row) -> np.ndarray:
    count = len(channel.volts)
    if (row.row or 0) >= count or (row.row is None and count > 1 and not channel.sample_rate_hz):
        raise ValueError(f"{row.file} has the rows 0 to {count - 1}; name one under `row`")
    frames = channel.volts if row.row is None else channel.volts[row.row, None]
    if frames.shape[1] < _FEWEST_SAMPLES:
        raise ValueError(
            f"{row.file} has only {frames.shape[1]} samples to a trace; put one trace in each row"
        )
    if not (finite := np.isfinite(frames)).all():
        raise ValueError(
            f"sample {np.argwhere(~finite)[0, 1]} of {row.file} is NaN or infinite; record the "
            "trace again, or remove it"
        )
    return frames


def _sample_rate_hz(channel: Channel, row: Row) -> float:
    own_hz, given_hz = channel.sample_rate_hz, row.sample_rate_hz
    if own_hz and given_hz and not math.isclose(own_hz, given_hz, rel_tol=1e-4):
        raise ValueError(f"{row.file} is sampled at {own_hz:g} Hz; remove sample_rate_hz here")
    if not (rate_hz := own_hz or given_hz):
        raise ValueError(f"{row.file} has no time base; give sample_rate_hz in manifest.csv")
    return rate_hz


def _joined(first: RecordedTrace, repeat: RecordedTrace) -> RecordedTrace:
    a, b = first.time, repeat.time
    same_time = (
        a.samples == b.samples
        and math.isclose(a.sample_rate_hz, b.sample_rate_hz)
        and abs(a.t0_s - b.t0_s) * a.sample_rate_hz <= 1
    )
    if not same_time or (first.target, first.label) != (repeat.target, repeat.label):
        what = "geometry or label" if same_time else "rate, length or time origin"
        raise ValueError(
            f"repeats the path of {first.place} with another {what}, so the two cannot be "
            "averaged; give it another path or scan"
        )
    if repeat.shots_at[0] in first.shots_at:
        raise ValueError(f"repeats the very same samples as {first.place}; remove one")
    return first.model_copy(
        update={"shots": first.shots + repeat.shots, "shots_at": first.shots_at + repeat.shots_at}
    )
