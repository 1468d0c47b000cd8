"""Samples as text: a Tektronix CSV file, or plain columns below any title and heading."""

import itertools
import re
from pathlib import Path

from .. import limits
from ..cells import is_number, unguarded
from ..recording import Channel
from ..text_lines import DELIMITERS, text_lines
from . import tektronix_csv
from .columns import channels_of
from .delimited import is_empty, numeric_columns, read_numbers, split

_HEAD_LINES = 200
_NO_VALUE = re.compile(r"(?i)#\w+/?\w*[!?]|#?n/a|na|null|-")
_ONE_COMMA = re.compile(r"(?i)[+-]?\d+(,\d+)?(e[+-]?\d+)?")
_NO_PAIR_OF_INTEGERS = re.compile(r"(?i)^-0,|,0\d|e|^[^,]*$")


def read(file: Path) -> list[Channel]:
    limits.require_file_size(file)
    head = list(itertools.islice(text_lines(file), _HEAD_LINES))
    if delimiter := tektronix_csv.delimiter_of(head):
        return tektronix_csv.read(file, head, delimiter)

    first = next((at for at, line in enumerate(head) if _starts_with_number(line)), None)
    if first is None:
        raise ValueError(f"has no rows of numbers in its first {_HEAD_LINES} lines; save it again")
    above = [line for line in head[:first] if line.strip(",;\t\n ")][-2:]
    rows = [line.strip(" \n") for line in head[first:] if not is_empty(line)]
    delimiter = _delimiter(rows, above[-1] if above else "")
    cells = [split(line, delimiter) for line in rows]
    columns = numeric_columns(cells)
    if not columns:
        raise ValueError(f"line {first + 1} is not a row of numbers; mend it")
    if above and _is_spoilt_row(above[-1], delimiter, len(cells[0])):
        raise ValueError(
            f"{above[-1].strip()[:60]!r} is neither a heading nor a row of numbers; mend it, or "
            "begin it with `# ` if it is a note"
        )
    table = read_numbers(file, first, delimiter, columns, head)
    if len(table) < limits.FEWEST_SAMPLES <= len(columns):
        return [Channel("CH1", table, plain=True)]
    names = _names([line.lstrip("#% ") for line in above], delimiter, len(cells[0]), columns[-1])
    return channels_of(table, [names[at] for at in columns] if names else ())


def _is_spoilt_row(line: str, delimiter: str | None, width: int) -> bool:
    """Taking it for a heading would drop a sample."""
    cells = split(line, delimiter)
    numbers = [is_number(cell) and not cell.isdigit() for cell in cells]
    spoilt = any(numbers) or any(_NO_VALUE.fullmatch(cell) for cell in cells)
    return len(cells) == width and spoilt and not is_empty(line)


def _starts_with_number(line: str) -> bool:
    first = re.split(r'[\s,;|"]', line.lstrip(' \t,;|"\xa0'), maxsplit=1)[0]
    return is_number(first) and not re.match(r"\s*\d+ +[^\W\d]{4}", line)


def _delimiter(rows: list[str], heading: str) -> str | None:
    if found := next((it for it in DELIMITERS[:-1] if it in rows[0]), None):
        return found
    if re.search(r"\d +[-+.\d]", rows[0]) or not any("," in row for row in rows):
        return None
    if "," in heading or not all(_ONE_COMMA.fullmatch(row.strip()) for row in rows):
        return ","
    if any(_NO_PAIR_OF_INTEGERS.search(row) for row in rows):
        return None
    raise ValueError(
        f"{rows[0]!r} could be one number or two; add a heading such as `time,volts` for two, or "
        "write decimal points for one"
    )


def _names(above: list[str], delimiter: str | None, width: int, last: int) -> list[str]:
    """From the heading, joined to the row of units that some programs put below it."""
    headings: list[list[str]] = []
    for line in reversed(above):
        cells = split(line, delimiter)
        if delimiter is None and len(cells) != width:
            cells = re.split(r"\s+(?![\s(\[])", line.strip()) if width > 1 else [line.strip()]
        if len(cells) <= last or any(cells[width:]):
            if not headings and re.search(r"(?i)\b([munµμ]s|mv)\b", line.replace("_", " ")):
                raise ValueError(
                    f"the heading {line.strip()[:60]!r} has units but does not fit the columns; "
                    "separate its names like the numbers"
                )
            break
        headings.append(cells[: last + 1])
        if not re.fullmatch(r"[(\[].*|[munµμ]?[sV]", cells[last]):
            break
    return [unguarded(" ".join(reversed(parts)).strip()) for parts in zip(*headings, strict=True)]
