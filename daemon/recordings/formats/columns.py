"""Finds the time base and the traces in columns of numbers."""

import re
from collections.abc import Sequence

import numpy as np

from ....models.schema import Floats
from ..recording import Channel

# A slower time base that names no unit is a count of samples, or is not in seconds.
SLOWEST_RATE_HZ = 2e3

_TIME_NAME = re.compile(r"(?i)\W*(t|times?|zeit|temps|seconds?)(?![a-z0-9])")
_UNIT = r"(?<![^\W_])({})(?![^\W_])"
_SECONDS = {"s|secs?|seconds?": 1, "ms|msec|milliseconds?": 1e-3, "ns|nsec|nanoseconds?": 1e-9}
_SECONDS["[uµμ]s|usec|microseconds?"] = 1e-6
_VOLTS = {"mv|millivolts?": 1e-3, "[uµμ]v|microvolts?": 1e-6}
# Rounding may move a time by this many samples. A lost row moves some by half a sample or more.
_ROUNDING = 0.3


def is_time_name(name: str) -> bool:
    return bool(_TIME_NAME.match(name))


def channels_of(table: Floats, names: Sequence[str] = ()) -> list[Channel]:
    """`table` is (sample, column). A column that is named as the time, or a rising first, is it."""
    count = table.shape[1]
    names = [*names, *[""] * count][:count]
    timed = next((at for at, name in enumerate(names) if is_time_name(name)), None)
    if timed is None and min(table.shape) > 1 and (np.diff(table[:, 0]) >= 0).mean() > 0.95:
        timed = 0 if table[-1, 0] > table[0, 0] else None
    if timed is not None and count == 1:
        raise ValueError("has times but no samples; save both columns")
    rate_hz, t0_s = (None, 0.0) if timed is None else time_base(table[:, timed], names[timed])
    columns = [at for at in range(count) if at != timed]
    return [
        Channel(
            names[at] or f"CH{n}",
            in_volts(table[None, :, at], names[at]),
            rate_hz,
            t0_s,
            plain=True,
        )
        for n, at in enumerate(columns, 1)
    ]


def in_volts(values: Floats, name: str) -> Floats:
    return values * scale if (scale := _scale(_VOLTS, name)) else values


def time_base(times: Floats, name: str) -> tuple[float | None, float]:
    """The sample rate, unless the times' unit is in doubt, and the first time."""
    times = np.asarray(times, float)
    interval = (times[-1] - times[0]) / max(len(times) - 1, 1)
    if not (interval > 0 and np.abs(off_grid(times, interval)).max() <= _ROUNDING * interval):
        raise uneven(times, float(np.median(np.diff(times))) if len(times) > 1 else 0)
    unit_s = _scale(_SECONDS, name)
    if unit_s is None and interval * SLOWEST_RATE_HZ > 1:
        return None, 0.0
    return float(f"{1 / (interval * (unit_s or 1)):.9g}"), float(times[0] * (unit_s or 1))


def off_grid(times: Floats, interval: float) -> Floats:
    return times - np.linspace(times[0], times[0] + interval * (len(times) - 1), len(times))


def uneven(times: Floats, interval: float) -> ValueError:
    steps = np.diff(times)
    odd = ~(np.abs(steps - interval) < _ROUNDING * interval)
    at = int(odd.argmax())
    where = f" (sample {at + 1} is at {times[at + 1]:g}, after {times[at]:g})" if odd.any() else ""
    return ValueError(
        f"its times do not rise evenly{where}: rows are missing, rates are mixed, or a spreadsheet "
        "rounded them; use the original file, or leave the times out and give sample_rate_hz in "
        "a manifest"
    )


def _scale(units: dict[str, float], name: str) -> float | None:
    found = (it for unit, it in units.items() if re.search(_UNIT.format(unit), name, re.IGNORECASE))
    return next(found, None)
