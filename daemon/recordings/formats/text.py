"""Samples as text: a Tektronix CSV file, or plain columns below any title and heading."""

import itertools
import re
from pathlib import Path

from .. import limits
from ..cells import is_number, unguarded
from ..recording import Channel
from ..text_lines import DELIMITERS
from . import tektronix_csv
from .columns import channels_of
from .delimited import is_empty, lines_of, read_numbers, split

_HEAD_LINES = 200
_ONE_COMMA = re.compile(r"(?i)[+-]?\d+(,\d+)?(e[+-]?\d+)?")
_NO_PAIR_OF_INTEGERS = re.compile(r"(?i)^-0,|,0\d|e|^[^,]*$")


def read(file: Path) -> list[Channel]:
    limits.require_file_size(file)
    head = list(itertools.islice(lines_of(file), _HEAD_LINES))
    if delimiter := tektronix_csv.delimiter_of(head):
        return tektronix_csv.read(file, head, delimiter)

    first = next((at for at, line in enumerate(head) if _starts_with_number(line)), None)
    if first is None:
        raise ValueError(f"has no rows of numbers in its first {_HEAD_LINES} lines; save it again")
    above = [line.lstrip("#% ") for line in head[:first] if line.strip(",;\t\n ")][-2:]
    rows = [line.strip() for line in head[first:] if not is_empty(line)]
    delimiter = _delimiter(rows, above[-1] if above else "")
    filled = [at for at, cell in enumerate(split(head[first], delimiter)) if cell]
    columns = range(filled[0], filled[-1] + 1)
    table = read_numbers(file, first, delimiter, columns, head)
    if len(table) < limits.FEWEST_SAMPLES <= len(columns):
        return [Channel("CH1", table, plain=True)]
    return channels_of(table, _names(above, delimiter, columns))


def _starts_with_number(line: str) -> bool:
    first = re.split(r'[\s,;|"]', line.lstrip(' \t,;|"\xa0'), maxsplit=1)[0]
    return is_number(first) and not re.match(r"\s*\d+ +[^\W\d]{4}", line)


def _delimiter(rows: list[str], heading: str) -> str | None:
    if found := next((it for it in DELIMITERS[:-1] if it in rows[0]), None):
        return found
    if re.search(r"\d +[-+.\d]", rows[0]) or not any("," in row for row in rows):
        return None
    if "," in heading or not all(_ONE_COMMA.fullmatch(row) for row in rows):
        return ","
    if any(_NO_PAIR_OF_INTEGERS.search(row) for row in rows):
        return None
    raise ValueError(
        f"{rows[0]!r} could be one number or two; add a heading such as `time,volts` for two, or "
        "write decimal points for one"
    )


def _names(above: list[str], delimiter: str | None, columns: range) -> list[str]:
    """From the heading, joined to the row of units that some programs put below it."""
    headings = []
    for line in reversed(above):
        cells = split(line, delimiter) if delimiter else re.split(r"\s+(?![\s(\[])", line.strip())
        cells = [line.strip()] if delimiter is None and columns.stop == 1 else cells
        if len(cells) < columns.stop or any(cells[columns.stop :]):
            if not headings and re.search(r"(?i)\b([munµμ]s|mv)\b", line.replace("_", " ")):
                raise ValueError(
                    f"the heading {line.strip()[:60]!r} has units but does not fit the columns; "
                    "separate its names like the numbers"
                )
            break
        headings.append(cells[columns.start : columns.stop])
        if not re.fullmatch(r"[(\[].*|[munµμ]?[sV]", headings[0][0]):
            break
    return [unguarded(" ".join(reversed(parts)).strip()) for parts in zip(*headings, strict=True)]
