"""Reads and drafts manifest.csv, where a person says which trace is which."""

import csv
import io
from collections.abc import Sequence
from pathlib import Path
from typing import Self

from pydantic import NonNegativeInt, PositiveFloat, ValidationError, model_validator

from ...models.errors import BadInput
from ...models.schema import Schema
from .files import read_channels, sample_files

FILE_NAME = "manifest.csv"


class Row(Schema):
    scan: str | None = None
    path: str
    file: str
    row: NonNegativeInt | None = None
    channel: str | None = None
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

    @model_validator(mode="after")
    def _points_are_whole(self) -> Self:
        for end in ("tx", "rx"):
            if (getattr(self, f"{end}_x_mm") is None) != (getattr(self, f"{end}_y_mm") is None):
                raise ValueError(f"give both {end}_x_mm and {end}_y_mm, or neither")
        return self


def read_manifest(file: Path) -> dict[str, Row]:
    """Each row by its place, for messages."""
    try:
        reader = csv.reader(io.StringIO(file.read_text(encoding="utf-8-sig"), newline=""))
        lines = [(reader.line_num, [cell.strip() for cell in cells]) for cells in reader]
    except OSError as error:
        raise BadInput(f"{file}: {error.strerror}") from None
    except (UnicodeError, csv.Error):
        raise BadInput(f"{file}: not readable as text; save it as CSV UTF-8") from None
    lines = [(number, cells) for number, cells in lines if any(cells)]
    if len(lines) < 2:
        raise BadInput(f"{file}: has no rows; `toneburst inspect {file.parent}` drafts them")
    (heading_line, heading), *body = lines
    columns = [name.lower() for name in heading]
    for name in filter(None, columns):
        if name not in Row.model_fields or columns.count(name) > 1:
            raise BadInput(
                f"{file}, line {heading_line}: the column {name!r} is unknown or repeated; the "
                f"columns are {', '.join(Row.model_fields)}"
            )
    places = {f"{file}, line {number}": cells for number, cells in body}
    return {place: _row(place, columns, cells) for place, cells in places.items()}


def draft_manifest(folder: Path, files: Sequence[Path] | None = None) -> list[Row]:
    """A path of its own for each channel of each file, and for each row of a plain array."""
    files = sample_files(folder) if files is None else files
    names = [file.relative_to(folder) for file in files]
    stems_differ = len({name.with_suffix("") for name in names}) == len(names)
    rows = []
    for name in names:
        channels = read_channels(folder / name)
        for channel in channels:
            several = channel.sample_rate_hz is None and len(channel.volts) > 1
            for row in range(len(channel.volts)) if several else [None]:
                named = channel.name if len(channels) > 1 else None
                parts = (name.with_suffix("") if stems_differ else name, named, row)
                path = "-".join(str(part) for part in parts if part is not None)
                rows.append(Row(path=path, file=name.as_posix(), row=row, channel=named))
    if not rows:
        raise BadInput(f"{folder}: holds no {FILE_NAME} and no scope files; check the name")
    return rows


def manifest_text(rows: Sequence[Row]) -> str:
    """With empty columns for what a person usually adds."""
    filled = [row.model_dump(exclude_none=True) for row in rows]
    wanted = {"tx_x_mm", "tx_y_mm", "rx_x_mm", "rx_y_mm"}.union(*filled)
    if any(row.file.lower().endswith(".npy") for row in rows):
        wanted.add("sample_rate_hz")
    text = io.StringIO()
    writer = csv.DictWriter(
        text, [it for it in Row.model_fields if it in wanted], lineterminator="\n"
    )
    writer.writeheader()
    writer.writerows(filled)
    return text.getvalue()


def _row(place: str, columns: list[str], cells: list[str]) -> Row:
    if any(cells[len(columns) :]):
        raise BadInput(f"{place}: has more cells than there are columns; quote a cell with a comma")
    try:
        return Row.model_validate({key: it for key, it in zip(columns, cells, strict=False) if it})
    except ValidationError as error:
        problem = error.errors()[0]
        column = "".join(map(str, problem["loc"]))
        if problem["type"] == "missing":
            raise BadInput(f"{place}: has no {column}; every row needs a path and a file") from None
        message = problem["msg"].removeprefix("Value error, ").replace("Input", "it")
        cell = f"{column} is {problem['input']!r}: " if column else ""
        raise BadInput(f"{place}: {cell}{message}") from None
