"""Drafts a manifest for files that have none."""

import csv
import io
from collections.abc import Sequence
from pathlib import Path

from ...models.errors import BadInput
from .cells import guarded
from .files import read_channels, sample_files
from .manifest import FILE_NAME, Row


def draft_manifest(folder: Path, files: Sequence[Path] | None = None) -> list[Row]:
    """A path of its own for each channel of each file, and for each trace of a plain array."""
    files = sample_files(folder) if files is None else files
    names = [file.relative_to(folder) for file in files]
    stems_differ = len({name.with_suffix("") for name in names}) == len(names)
    rows = []
    for name in names:
        channels = read_channels(folder / name)
        for channel in channels:
            named = channel.name if len(channels) > 1 else None
            count = min(channel.volts.shape) if channel.either_way else len(channel.volts)
            by_column = count < len(channel.volts)
            for index in range(count) if channel.plain and count > 1 else [None]:
                parts = (name.with_suffix("") if stems_differ else name, named, index)
                values = {
                    "path": "-".join(str(part) for part in parts if part is not None),
                    "file": name.as_posix(),
                    "array" if channel.plain else "channel": named,
                    "column" if by_column else "row": index,
                }
                rows.append(Row.model_validate(values))
    if not rows:
        raise BadInput(f"{folder}: holds no {FILE_NAME} and no scope files; check the name")
    return rows


def draft_text(folder: Path) -> str:
    """With empty columns for what a person usually adds."""
    rows = draft_manifest(folder)
    filled = [row.model_dump(exclude_none=True) for row in rows]
    wanted = {"tx_x_mm", "tx_y_mm", "rx_x_mm", "rx_y_mm"}.union(*filled)
    files = dict.fromkeys(row.file for row in rows)
    if any(not it.sample_rate_hz for file in files for it in read_channels(folder / file)):
        wanted.add("sample_rate_hz")
    columns = [name for name in Row.model_fields if name in wanted]
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerows([columns, *([guarded(row.get(name)) for name in columns] for row in filled)])
    return text.getvalue()
