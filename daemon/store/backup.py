"""Copies a data folder while it is being written, and checks one."""

import os
import shutil
import sqlite3
import tempfile
import zlib
from contextlib import closing
from pathlib import Path

from ...models.errors import BadInput
from .database import FILE_NAME, StoreError, open_for_reading

_RULES = {
    "a row refers to one that is missing": "SELECT * FROM pragma_foreign_key_check",
    "a waveform has the wrong length": (
        "SELECT 1 FROM waveforms WHERE NOT json_valid(header)"
        " OR length(volts) != 4 * json_extract(header, '$.volts.shape[0]')"
    ),
    "a waveform's samples have changed": "SELECT 1 FROM waveforms WHERE crc32(volts) != crc32",
    "a measured step has no waveform": (
        "SELECT 1 FROM steps WHERE state != 'planned'"
        " AND NOT EXISTS (SELECT 1 FROM waveforms WHERE scan = steps.scan AND step = number)"
        " AND scan NOT IN (SELECT scan FROM events WHERE type = 'waveforms_removed')"
    ),
}


def verify(folder: Path) -> dict[str, int]:
    """Reads everything. Returns what the folder holds, or raises StoreError."""
    with closing(open_for_reading(folder)) as database:
        database.create_function("crc32", 1, zlib.crc32)
        try:
            database.execute("BEGIN")
            problems = [it for (it,) in database.execute("PRAGMA integrity_check(3)") if it != "ok"]
            problems += [it for it, rule in _RULES.items() if database.execute(rule).fetchone()]
            counts = {
                table: database.execute(f"SELECT count(*) FROM {table}").fetchone()[0]
                for table in ("scans", "waveforms")
            }
        except sqlite3.DatabaseError as error:
            problems = [str(error)]
    if problems:
        raise StoreError(f"{folder} is damaged: {'; '.join(problems)}; restore a backup")
    return counts


def back_up(folder: Path, to: Path) -> dict[str, int]:
    """`to` becomes a data folder of one instant. It appears only once it is checked and whole."""
    with closing(open_for_reading(folder)) as source:
        if os.path.lexists(to) and not (to.is_dir() and not any(to.iterdir())):
            raise BadInput(f"{to}: it exists, and a backup never overwrites; choose a new name")
        try:
            to.mkdir(parents=True, exist_ok=True)
            size = sum(file.stat().st_size for file in folder.glob(f"{FILE_NAME}*"))
            if shutil.disk_usage(to).free < size:
                raise BadInput(f"{to}: the backup needs {size / 1e6:.0f} MB; choose another disk")
            with tempfile.TemporaryDirectory(prefix="unfinished-", dir=to) as name:
                draft = Path(name)
                with closing(sqlite3.connect(draft / FILE_NAME)) as copy:
                    source.backup(copy)
                try:
                    counts = verify(draft)
                except StoreError as error:
                    raise StoreError(str(error).replace(name, str(folder))) from None
                (draft / FILE_NAME).rename(to / FILE_NAME)
            directory = os.open(to, os.O_RDONLY)
            os.fsync(directory)
            os.close(directory)
        except OSError as error:
            raise BadInput(f"{to}: {error.strerror}; choose another place") from None
        except sqlite3.DatabaseError as error:
            raise StoreError(f"{folder} could not be copied to {to}: {error}") from None
    return counts
