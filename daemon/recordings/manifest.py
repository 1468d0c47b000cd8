"""Reads manifest.csv, where a person says which trace is which."""

import csv
import difflib
import itertools
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Self

from pydantic import NonNegativeInt, PositiveFloat, ValidationError, model_validator

from ...models.errors import BadInput
from ...models.schema import Schema
from . import cells, limits
from .files import naming
from .text_lines import DELIMITERS, text_lines

FILE_NAME = "manifest.csv"

_LONGEST_TITLE = 50


class Row(Schema):
    scan: str | None = None
    path: str
    file: str
    array: str | None = None
    row: NonNegativeInt | None = None
    column: NonNegativeInt | None = None
    channel: str | None = None
    take: NonNegativeInt | None = None
    frequency_hz: PositiveFloat | None = None
    sample_rate_hz: PositiveFloat | None = None
    t0_s: float | None = None
    tx_x_mm: float | None = None
    tx_y_mm: float | None = None
    rx_x_mm: float | None = None
    rx_y_mm: float | None = None
    time: str | None = None
    temperature_c: float | None = None
    label: str | None = None
    fault: str | None = None
    stopped_because: str | None = None

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        for end in ("tx", "rx"):
            if (getattr(self, f"{end}_x_mm") is None) != (getattr(self, f"{end}_y_mm") is None):
                raise ValueError(f"give both {end}_x_mm and {end}_y_mm, or neither")
        if self.row is not None and self.column is not None:
            raise ValueError("give a row or a column, not both")
        return self


_NUMBERS = {"row", "column", "take"} | {
    name for name in Row.model_fields if name.endswith(("_hz", "_s", "_mm", "_c"))
}


def read_manifest(file: Path) -> Iterator[dict[str, Row]]:
    """Scan by scan, each row by its place, for messages."""
    # Rows wait as short text, which is a tenth of the size of the objects made from them.
    scans: dict[str | None, list[str]] = {}
    marks: set[str] = set()
    times: set[str] = set()
    with naming(file):
        limits.require_file_size(file, limits.MOST_MANIFEST_BYTES)
        delimiter, heading_line, columns = _heading(file)
        for line, values in _body(file, delimiter, heading_line, columns):
            scans.setdefault(values.get("scan"), []).append(json.dumps([line, values]))
            marks |= cells.decimal_marks(values[name] for name in _NUMBERS & values.keys())
            times.add(values.get("time", ""))
    if not scans:
        raise BadInput(f"{file}: has no rows; `toneburst inspect {file.parent}` drafts them")
    if None in scans and len(scans) > 1:
        line = json.loads(scans[None][0])[0]
        raise BadInput(f"{file}, line {line}: has no scan, though other rows do; fill it in")
    mark, day_first = marks.pop() if len(marks) == 1 else None, cells.day_comes_first(times)
    for rows in scans.values():
        places = {f"{file}, line {line}": values for line, values in map(json.loads, rows)}
        yield {place: _row(place, it, delimiter, mark, day_first) for place, it in places.items()}


def _heading(file: Path) -> tuple[str, int, list[str]]:
    """The first line that names columns. Whatever is above it is a title."""
    for number, line in enumerate(itertools.islice(text_lines(file), _LONGEST_TITLE), 1):
        for delimiter in DELIMITERS:
            split = next(csv.reader([line[:10_000]], delimiter=delimiter, skipinitialspace=True))
            names = [_column_name(cell) for cell in split]
            if len(Row.model_fields.keys() & names) > 1:
                return delimiter, number, _checked(f"{file}, line {number}", names)
    raise ValueError("has no heading; begin it with the columns' names, such as path,file")


def _column_name(cell: str) -> str:
    return "_".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", cell).lower()))


def _checked(place: str, names: list[str]) -> list[str]:
    """Columns of the user's own are left alone, unless they look like a slip."""
    for name in filter(None, names):
        if name in Row.model_fields:
            if names.count(name) > 1:
                raise BadInput(f"{place}: the column `{name}` is given twice; remove one")
            continue
        absent = [known for known in Row.model_fields if known not in names]
        similar = difflib.get_close_matches(name, absent, 1, 0.7) or [
            known for known in absent if len(name) > 2 and known.startswith(name.split("_")[0])
        ]
        if similar:
            raise BadInput(
                f"{place}: there is no column `{name}`; did you mean `{similar[0]}`? If it is "
                f"one of your own, call it `note_{name}`"
            )
    for name in ("path", "file"):
        if name not in names:
            raise BadInput(f"{place}: has no `{name}` column; every row needs a path and a file")
    return names


def _body(
    file: Path, delimiter: str, heading_line: int, columns: list[str]
) -> Iterator[tuple[int, dict[str, str]]]:
    lines = itertools.islice(text_lines(file), heading_line, None)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    known = Row.model_fields.keys() & columns
    line = heading_line + 1
    try:
        for split in reader:
            row = [cell.strip() for cell in split]
            if any(row[len(columns) :]):
                raise csv.Error(f"has more cells than there are columns; quote a {delimiter!r}")
            if any("\n" in cell and cell.count(delimiter) >= len(columns) - 1 for cell in row):
                raise csv.Error("a quotation mark runs on into the next row; close or remove it")
            values = {key: it for key, it in zip(columns, row, strict=False) if it and key in known}
            repeated_heading = values.get("file", "").lower() == "file"
            comment = "file" not in values and "".join(row).startswith("#")
            if any(row) and not repeated_heading and not comment:
                yield line, values
            line = heading_line + reader.line_num + 1
    except csv.Error as error:
        raise BadInput(f"{file}, line {line}: {error}") from None


def _row(
    place: str, values: dict[str, str], delimiter: str, mark: str | None, day_first: bool | None
) -> Row:
    plain = {}
    for name, cell in values.items():
        try:
            if name in _NUMBERS:
                usual = "." if delimiter == "," and "," not in cell else None
                plain[name] = cells.plain_number(cell, usual or mark)
            elif name == "label":
                plain[name] = "_".join(cells.unguarded(cell).lower().split())
            elif name == "time":
                plain[name] = cells.iso_time(cells.unguarded(cell), day_first)
            else:
                plain[name] = cells.unguarded(cell)
        except ValueError as error:
            raise BadInput(f"{place}: {name} is {cell!r}: {error}") from None
    try:
        return Row.model_validate(plain)
    except ValidationError as error:
        problem = error.errors()[0]
        column = "".join(map(str, problem["loc"]))
        if problem["type"] == "missing":
            raise BadInput(f"{place}: has no {column}; every row needs a path and a file") from None
        message = problem["msg"].removeprefix("Value error, ").replace("Input", "it")
        cell = f"{column} is {values[column]!r}: " if column else ""
        raise BadInput(f"{place}: {cell}{message}") from None
