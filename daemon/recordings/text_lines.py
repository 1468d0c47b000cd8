"""The lines of a text file, one at a time."""

from collections.abc import Iterator
from pathlib import Path

from .limits import LONGEST_LINE

DELIMITERS = ";\t|,"


def text_lines(file: Path) -> Iterator[str]:
    try:
        with file.open(encoding="utf-8-sig") as opened:
            while line := opened.readline(LONGEST_LINE):
                if len(line) == LONGEST_LINE:
                    raise ValueError(f"has a line of over {LONGEST_LINE:,} characters; shorten it")
                yield line
    except UnicodeDecodeError:
        raise ValueError("is not UTF-8 text; save it as UTF-8 (in Excel, CSV UTF-8)") from None
