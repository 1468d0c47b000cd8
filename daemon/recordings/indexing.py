"""Checks a manifest's rows against their files, and groups them into traces."""

import math
import re
import unicodedata
import zlib
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache, partial
from pathlib import Path, PureWindowsPath

import numpy as np

from ...models.errors import BadInput
from ...models.schema import Floats
from ...models.signal.timebase import TimeBase
from ..records import Target
from .files import read_channels
from .limits import FEWEST_SAMPLES
from .manifest import Row
from .recording import Channel, Locator, OnDemand, RecordedScan, RecordedTrace

# Far past any voltage or converter count, and still safe to square in single precision.
_LARGEST_SAMPLE = np.float64(1e15)


def index_scans(folder: Path, scans: Iterable[dict[str, Row]]) -> Sequence[RecordedScan]:
    """Checks every scan now, and keeps it compressed until it is asked for."""
    find = lru_cache(maxsize=1024)(partial(_find_file, folder))
    packed = (zlib.compress(_scan(find, rows).model_dump_json().encode(), 1) for rows in scans)
    return OnDemand(packed, lambda it: RecordedScan.model_validate_json(zlib.decompress(it)))


def require_finite(frames: Floats, name: str) -> None:
    if not (frames.min() > -_LARGEST_SAMPLE and frames.max() < _LARGEST_SAMPLE):
        sample = np.argwhere(~(np.abs(frames) < _LARGEST_SAMPLE))[0, 1]
        raise ValueError(
            f"sample {sample} of {name} is NaN or infinite; record the trace again, or remove it"
        )


def same_time_base(a: TimeBase, b: TimeBase) -> bool:
    """Within the jitter of a trigger."""
    return (
        a.samples == b.samples
        and math.isclose(a.sample_rate_hz, b.sample_rate_hz)
        and abs(a.t0_s - b.t0_s) * a.sample_rate_hz <= 1
    )


def _scan(find: Callable[[str], Path], rows: dict[str, Row]) -> RecordedScan:
    members = list(rows.values())
    shifted = any(row.t0_s for row in members)
    repeats: dict[object, list[RecordedTrace]] = {}
    places: dict[object, str] = {}
    for place, row in rows.items():
        try:
            trace = _trace(find(row.file), place, row)
            if shifted and row.t0_s is None and not trace.timed_from_trigger:
                raise ValueError("has no t0_s, though other rows do; fill it in, also if it is 0")
            samples = row.path, row.frequency_hz, trace.shots_at
            if (first := places.setdefault(samples, place)) != place:
                raise ValueError(f"repeats the very same samples as {first}; name others")
            key = (row.path, row.frequency_hz, trace.target.channel, row.take)
            repeats.setdefault(key, []).append(trace)
            _require_alike(repeats[key][0], trace)
        except (ValueError, BadInput) as error:
            raise BadInput(f"{place}: {error}") from None
    temperatures_c = [row.temperature_c for row in members if row.temperature_c is not None]
    return RecordedScan(
        name=members[0].scan,
        recorded_at=next((row.time for row in members if row.time), None),
        temperature_c=float(np.median(temperatures_c)) if temperatures_c else None,
        stopped_because=next((it.stopped_because for it in members if it.stopped_because), None),
        traces=tuple(map(_joined, repeats.values())),
    )


def _joined(repeats: list[RecordedTrace]) -> RecordedTrace:
    shots_at = tuple(at for it in repeats for at in it.shots_at)
    shots = sum(it.shots for it in repeats)
    return repeats[0].model_copy(update={"shots": shots, "shots_at": shots_at})


def _find_file(folder: Path, name: str) -> Path:
    """As Windows would: with either separator, and in any letter case."""
    try:
        if (folder / name).exists():
            return (folder / name).resolve()
        if PureWindowsPath(name).drive:
            raise ValueError(f"{name} is on a Windows drive; give it from the manifest's folder")
        file = folder
        for part in Path(name.replace("\\", "/")).parts:
            if not (file / part).exists() and file.is_dir():
                alike = [it for it in file.iterdir() if _folded(it.name) == _folded(part)]
                part = alike[0].name if len(alike) == 1 else part
            file /= part
    except OSError as error:
        raise ValueError(f"{name}: {error.strerror}; check the name") from None
    return file.resolve()


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def _trace(file: Path, place: str, row: Row) -> RecordedTrace:
    channels = read_channels(file)
    index = _channel_index(channels, row)
    channel = channels[index]
    frames = _frames(channel, row)
    name = row.channel or ("CH1" if channel.plain else channel.name.upper())
    return RecordedTrace(
        place=place,
        target=Target(
            path=row.path,
            channel=name.upper() if re.fullmatch(r"(?i)ch\d", name) else name,
            frequency_hz=row.frequency_hz,
            tx_mm=None if row.tx_x_mm is None else (row.tx_x_mm, row.tx_y_mm or 0),
            rx_mm=None if row.rx_x_mm is None else (row.rx_x_mm, row.rx_y_mm or 0),
            recorded_fault=row.fault,
            recorded_temperature_c=row.temperature_c,
        ),
        time=TimeBase(
            sample_rate_hz=_sample_rate_hz(channel, row),
            samples=frames.shape[1],
            t0_s=channel.t0_s if row.t0_s is None else row.t0_s,
        ),
        timed_from_trigger=channel.sample_rate_hz is not None and row.t0_s is None,
        shots=len(frames),
        shots_at=(Locator(file=file, channel=index, row=row.row, column=row.column),),
        label=row.label,
    )


def _channel_index(channels: list[Channel], row: Row) -> int:
    if any(channel.peak_detected for channel in channels):
        raise ValueError(
            f"{row.file} holds min/max pairs, not a waveform; record in Sample or Average mode"
        )
    if len(channels) == 1 and not row.array:
        return 0
    wanted = (row.array or row.channel or "").lstrip("/")
    names = [channel.name for channel in channels]
    if names.count(wanted) == 1:
        return names.index(wanted)
    folded = [name.upper() for name in names]
    for name in wanted.upper(), f"CH{wanted}":
        if folded.count(name) == 1:
            return folded.index(name)
    column = "array" if channels[0].plain else "channel"
    raise ValueError(f"{row.file} has {', '.join(names[:20])}; name one under `{column}`")


def _frames(channel: Channel, row: Row) -> Floats:
    by_column = row.column is not None
    if by_column and not channel.either_way:
        raise ValueError(
            f"the traces of {row.file} are counted under `row`, or named; not `column`"
        )
    volts, index = (channel.volts.T, row.column) if by_column else (channel.volts, row.row)
    count, word = len(volts), "column" if by_column else "row"
    if (index or 0) >= count or (index is None and count > 1 and channel.plain):
        raise ValueError(f"{row.file} has the {word}s 0 to {count - 1}; name one under `{word}`")
    frames = volts if index is None else volts[index, None]
    if frames.shape[1] < FEWEST_SAMPLES:
        raise ValueError(
            f"{row.file} has only {frames.shape[1]} samples to a trace; put one trace in each row"
        )
    require_finite(frames, row.file)
    return frames


def _sample_rate_hz(channel: Channel, row: Row) -> float:
    own_hz, given_hz = channel.sample_rate_hz, row.sample_rate_hz
    if own_hz and given_hz and not math.isclose(own_hz, given_hz, rel_tol=1e-4):
        raise ValueError(f"{row.file} is sampled at {own_hz:g} Hz; remove sample_rate_hz here")
    if not (rate_hz := given_hz or own_hz):
        raise ValueError(
            f"{row.file} has no time base in seconds; give sample_rate_hz in manifest.csv"
        )
    return rate_hz


def _require_alike(first: RecordedTrace, repeat: RecordedTrace) -> None:
    same_time = same_time_base(first.time, repeat.time)
    facts = {
        (it.target.tx_mm, it.target.rx_mm, it.target.recorded_fault, it.label)
        for it in (first, repeat)
    }
    if not same_time or len(facts) > 1:
        what = "geometry, label or fault" if same_time else "rate, length or time origin"
        raise ValueError(
            f"repeats the path of {first.place} with another {what}, so the two cannot be "
            "averaged; give it another path or scan"
        )
