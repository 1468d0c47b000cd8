"""Both of Tektronix's CSV forms: settings beside the samples, or above them."""

import csv
import itertools
from pathlib import Path

import numpy as np

from ....models.schema import Floats
from ..recording import Channel
from .units import not_analog, require_voltage_trace

_LONGEST_HEADER = 100


def read(file: Path) -> list[Channel]:
    lines = file.read_text(encoding="utf-8-sig", errors="replace").splitlines()
    head = [[cell.strip() for cell in row] for row in csv.reader(lines[:_LONGEST_HEADER])]
    settings = {row[0].lower(): row[1] for row in head if len(row) > 1}
    if (waveform_type := settings.get("waveform type", "ANALOG")).upper() != "ANALOG":
        raise not_analog(waveform_type)
    require_voltage_trace(
        settings.get("horizontal units", "s"), settings.get("vertical units", "V")
    )

    heading = next((at for at, row in enumerate(head) if row[:1] == ["TIME"]), None)
    if heading is not None:
        names = list(itertools.takewhile(bool, head[heading][1:]))
        table = _numbers(lines, heading + 1, range(1 + len(names)))
    elif head and head[0][:1] == ["Record Length"]:
        names, table = [settings.get("source", "CH1")], _numbers(lines, 0, range(3, 5))
    else:
        raise ValueError("is not a CSV file as a Tektronix scope saves it; save it again")

    gated = not settings.get("gating", "0.0% to 100.0%").startswith("0.0% to 100")
    stated = float(settings.get("record length", len(table)))
    if len(table) < stated and not gated:
        raise ValueError(
            f"is cut short: it has {len(table)} of {stated:.0f} samples; copy it again"
        )
    times_s = table[:, 0]
    interval_s = (times_s[-1] - times_s[0]) / (len(times_s) - 1)
    # The times are rounded, so the stated interval is better, as long as it agrees with them.
    stated_s = float(settings.get("sample interval", interval_s))
    if not (stated_s > 0 and abs(interval_s / stated_s - 1) < 0.01):
        raise ValueError("its times do not rise by its Sample Interval; save it again")
    peak_detected = settings.get("point format", settings.get("pt fmt", "Y")).startswith("ENV")
    return [
        Channel(name, table[None, :, column], 1 / stated_s, float(times_s[0]), peak_detected)
        for column, name in enumerate(names, 1)
    ]


def _numbers(lines: list[str], first: int, columns: range) -> Floats:
    rows = [line for line in lines[first:] if line.strip(", ")]
    if len(rows) < 2:
        raise ValueError("has no samples; save it again")
    try:
        return np.loadtxt(rows, delimiter=",", quotechar='"', usecols=columns, ndmin=2)
    except ValueError as error:
        raise ValueError(f"among the samples from line {first + 1} on: {error}") from None
