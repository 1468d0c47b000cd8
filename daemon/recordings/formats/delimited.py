"""Rows of numbers in text, with whatever separates them and either decimal mark."""

import csv
import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from ....models.schema import Floats
from ..cells import is_number
from ..text_lines import text_lines

_PADDING = ' \t\n,;|"\xa0'


def split(line: str, delimiter: str | None) -> list[str]:
    """`None` stands for spaces."""
    if delimiter is None:
        return line.split()
    try:
        cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    except csv.Error as error:
        raise ValueError(f"is not a table ({error}); save it again as CSV") from None
    return [cell.strip() for cell in cells]


def is_empty(line: str) -> bool:
    return not line.strip(_PADDING) or line.startswith("# ")


def numeric_columns(rows: Sequence[Sequence[str]]) -> list[int]:
    """The others are empty, or hold notes."""
    cells = itertools.zip_longest(*rows, fillvalue="")
    return [
        at
        for at, column in enumerate(cells)
        # A number with its unit is no note: it must be refused, not passed over.
        if any(is_number(cell.rstrip("sVmunµ ")) or is_number(cell) for cell in column)
    ]


def read_numbers(
    file: Path, first: int, delimiter: str | None, columns: Sequence[int], head: Sequence[str]
) -> Floats:
    """Those columns from line index `first` on, as (row, column). `head` is the first lines."""
    rows = [split(line, delimiter) for line in head[first:] if not is_empty(line)]
    if not rows:
        raise ValueError("has no samples; save it again")
    sample = "".join(row[at] for row in rows for at in columns if at < len(row))
    # Once commas are the decimal mark, a point could be grouping, and is made unreadable.
    marks = str.maketrans(
        {",": ".", ".": "?"} if "," in sample else {} if "." in sample else {",": "."}
    )
    marks |= {0x2212: "-", 0xA0: " "}
    quoted = delimiter == "," and "," in sample
    plain = "," not in sample and "." in sample and "".join(head[first:]).isascii()
    if delimiter == "," and not quoted:
        marks.pop(ord(","), None)
    width, number, line = len(rows[0]), first, ""

    def cleaned() -> Iterator[str]:
        nonlocal number, line
        for line in itertools.islice(text_lines(file), first, None):
            number += 1
            if is_empty(line):
                continue
            text = ";".join(split(line, ",")) if quoted else line
            cells = text.split(";" if quoted else delimiter, width)
            if len(cells) > width and is_number(cells[width].strip(_PADDING)):
                raise ValueError(f"line {number} has more columns than the first; mend it")
            yield text if plain else text.translate(marks)

    try:
        separator = ";" if quoted else delimiter
        return np.loadtxt(
            cleaned(), delimiter=separator, quotechar='"', comments=None, usecols=columns, ndmin=2
        )
    except ValueError as error:
        if " at row " not in str(error):
            raise
        raise ValueError(
            f"line {number}, {line.strip()[:60]!r}, is not {len(columns)} number(s) written like "
            "those above; mend it, or copy the file again if it was cut short"
        ) from None
