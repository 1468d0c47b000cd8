"""Both of Tektronix's CSV forms: settings beside the samples, or above them."""

import re
from pathlib import Path

import numpy as np

from ....models.schema import Floats
from ..cells import is_number
from ..recording import Channel
from .columns import off_grid, uneven
from .delimited import numeric_columns, read_numbers, split
from .units import not_analog, require_voltage_trace

_SIGNATURE = re.compile(r'(?i)[\s",;|]*(?:record length|sample interval) *"? *([,;\t|])')
# Excel saves a number in scientific notation as it shows it, with three digits.
_FEWEST_DIGITS = 3


def delimiter_of(head: list[str]) -> str | None:
    """None if these are not the first lines of a Tektronix file."""
    return next((found[1] for line in head if (found := _SIGNATURE.match(line))), None)


def read(file: Path, head: list[str], delimiter: str) -> list[Channel]:
    rows = [split(line, delimiter) for line in head]
    keys = [row[0].lower() if row else "" for row in rows]
    settings = {key: row[1] for key, row in zip(keys, rows, strict=True) if any(row[1:2])}
    if (waveform_type := settings.get("waveform type", "ANALOG")).upper() != "ANALOG":
        raise not_analog(waveform_type)
    require_voltage_trace(
        settings.get("horizontal units", "s"), settings.get("vertical units", "V")
    )

    beside = "record length" in keys and rows[first := keys.index("record length")][3:5]
    if beside and len(beside) == 2 and not rows[first][2] and all(map(is_number, beside)):
        named = {3: "TIME", 4: settings.get("source", "CH1")}
    elif "time" in keys:
        first = len(keys) - keys[::-1].index("time")
        filled = numeric_columns(rows[first:])
        named = {at: name for at, name in enumerate(rows[first - 1]) if name and at in filled}
    else:
        raise ValueError("is not a CSV file as a Tektronix scope saves it; save it again")
    if len(named) < 2 or next(iter(named.values())).upper() != "TIME":
        raise ValueError("has no samples; save it again")
    table = read_numbers(file, first, delimiter, list(named), head)
    names = dict(enumerate(named.values()))
    for column in [at for at, name in names.items() if name.upper() == "TIME"]:
        del names[column]
        if not np.array_equal(table[:, column], table[:, 0], equal_nan=True):
            raise ValueError("its channels have different times; save each in a file of its own")

    gated = not re.match(r"0([.,]0)? ?% to 100", settings.get("gating", "0% to 100").lower())
    if len(table) < (stated := _number(settings, "record length", len(table))) and not gated:
        raise ValueError(
            f"is cut short: it has {len(table)} of {stated:.0f} samples; copy it again, and do not "
            "save over a million rows from a spreadsheet"
        )
    times_s = table[:, 0]
    # The times are rounded, so the stated interval is better, as long as it agrees with them.
    interval_s = _number(
        settings, "sample interval", float(np.ptp(times_s)) / max(len(table) - 1, 1)
    )
    t0_s = _first_time_s(times_s, interval_s)
    point_format = settings.get("point format", settings.get("pt fmt", "Y")).upper()
    return [
        Channel(name, table[None, :, column], 1 / interval_s, t0_s, point_format.startswith("ENV"))
        for column, name in names.items()
    ]


def _number(settings: dict[str, str], key: str, default: float) -> float:
    try:
        return float(settings[key].replace(",", ".") if key in settings else default)
    except ValueError:
        raise ValueError(f"its {key} is {settings[key]!r}; save it again") from None


def _first_time_s(times_s: Floats, interval_s: float) -> float:
    """Each time bounds the first one, and together they undo a spreadsheet's rounding."""
    if not (interval_s > 0 and np.isfinite(times_s).all()):
        raise ValueError("its time base is damaged; save it again")
    off_s = off_grid(times_s, interval_s)
    if np.abs(off_s).max() <= 0.3 * interval_s:
        return float(times_s[0])
    last_digit_s = 10 ** (np.floor(np.log10(np.abs(times_s))) + 1 - _FEWEST_DIGITS)
    low_s, high_s = (off_s - last_digit_s / 2).max(), (off_s + last_digit_s / 2).min()
    if not abs(high_s - low_s) <= (1.01 if high_s > low_s else 0.3) * interval_s:
        raise uneven(times_s, interval_s)
    return float(times_s[0] + (0 if low_s <= 0 <= high_s else (low_s + high_s) / 2))
