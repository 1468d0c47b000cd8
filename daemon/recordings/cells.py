"""Cells as spreadsheets write them, and as they must be written for spreadsheets."""

import re
from collections.abc import Iterable
from datetime import datetime

_FORMULA = re.compile(r"'*\s*[=+\-@]|'*[\t\r]")
_NUMBER = re.compile(r"(?i)[+\-\u2212]?((\d+([.,]\d*)?|[.,]\d+)(e[+-]?\d+)?|nan|inf(inity)?)")
_SPACING = re.compile(r"(?<=\d)[\s'\u2019](?=\d{3})")
_EITHER = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}(\1\d{3})*((?!\1)[.,]\d*)?")
_DAY_AND_MONTH = re.compile(r"(\d\d?)([./-])(\d\d?)\2(\d{4}|\d\d)(?:,?\s+(.*))?")
_YEAR_FIRST = re.compile(r"(\d{4})[./](\d\d?)[./](\d\d?)(?:\s+(.*))?")
_NAMED_MONTH = re.compile(r"(\d\d?)[ -]([A-Za-z]{3})[a-z]*[ -](\d{4}|\d\d)(?:,?\s+(.*))?")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_CLOCKS = ("%H:%M", "%H:%M:%S", "%H:%M:%S.%f", "%I:%M %p", "%I:%M:%S %p")


def guarded(value: object) -> object:
    """Text that a spreadsheet would run as a formula gets an apostrophe before it."""
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value


def unguarded(cell: str) -> str:
    return cell[1:] if cell[:1] == "'" and _FORMULA.match(cell, 1) else cell


def is_number(cell: str) -> bool:
    return len(cell) < 400 and bool(_NUMBER.fullmatch(cell))


def decimal_marks(cells: Iterable[str]) -> set[str]:
    """Those that the cells use beyond doubt."""
    return {
        found[1]
        for cell in cells
        if (found := re.search(r"([.,])[^.,]*$", cell))
        and cell.count(found[1]) == 1
        and not _EITHER.fullmatch(cell)
    }


def plain_number(cell: str, decimal_mark: str | None) -> str:
    """With a decimal point and no grouping. `decimal_mark` is the file's, if that is known."""
    text = _SPACING.sub("", cell.replace("\u2212", "-"))
    grouped = _GROUPED.fullmatch(text)
    if _EITHER.fullmatch(text) and grouped:
        if decimal_mark is None:
            whole, fraction = re.split("[.,]", text)
            raise ValueError(
                f"it could be {whole}{fraction} or {whole}.{fraction}0; write one of those"
            )
        if grouped[1] == decimal_mark:
            grouped = None
    return (text.replace(grouped[1], "") if grouped else text).replace(",", ".")


def day_comes_first(cells: Iterable[str]) -> bool | None:
    """None where a column of dates does not show it."""
    orders = {
        int(found[1]) > 12
        for cell in cells
        if (found := _DAY_AND_MONTH.fullmatch(cell)) and max(int(found[1]), int(found[3])) > 12
    }
    return orders.pop() if len(orders) == 1 else None


def iso_time(cell: str, day_first: bool | None) -> str:
    """A date in a local form as ISO 8601. Other text is kept."""
    if found := _YEAR_FIRST.fullmatch(cell):
        year, month, day, clock = found.groups()
    elif found := _DAY_AND_MONTH.fullmatch(cell):
        day, mark, month, year, clock = found.groups()
        if mark != "." and int(day) != int(month):
            if day_first is None:
                raise ValueError("the day could be first or second; write it as YYYY-MM-DD")
            day, month = (day, month) if day_first else (month, day)
    elif (found := _NAMED_MONTH.fullmatch(cell)) and found[2].lower() in _MONTHS:
        day, month, year, clock = found.groups()
        month = str(_MONTHS.index(month.lower()) + 1)
    else:
        return re.sub(r"^(\d{4}-\d\d-\d\d) (?=\d\d:)", r"\1T", cell)
    date = f"{year.rjust(3, '0').rjust(4, '2')}-{month:0>2}-{day:0>2}"
    for form in _CLOCKS:
        try:
            moment = datetime.strptime(f"{date} {clock or '0:0'}", f"%Y-%m-%d {form}")  # noqa: DTZ007
        except ValueError:
            continue
        return moment.isoformat() if clock else date
    raise ValueError("it is no date; write it as YYYY-MM-DD HH:MM")
