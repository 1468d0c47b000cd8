"""Opens the database of a data folder."""

import sqlite3
from pathlib import Path

from ...models.errors import BadInput

FILE_NAME = "toneburst.sqlite"
FORMAT_VERSION = 1


def open_for_reading(folder: Path) -> sqlite3.Connection:
    file = folder / FILE_NAME
    if not file.is_file():
        raise BadInput(f"{folder}: not a data folder, as it has no {FILE_NAME}; check the name")
    connection = _connect(file, "ro")
    _require_format(connection, file)
    return connection


def open_for_writing(folder: Path) -> sqlite3.Connection:
    """The caller holds the folder's lock."""
    file = folder / FILE_NAME
    connection = _connect(file, "rwc")
    if connection.execute("SELECT count(*) FROM sqlite_schema").fetchone()[0] == 0:
        tables = sorted(Path(__file__).with_name("tables").glob("*.sql"))
        schema = "".join(table.read_text() for table in tables)
        connection.execute("PRAGMA journal_mode = WAL")
        connection.executescript(f"BEGIN; {schema} PRAGMA user_version = {FORMAT_VERSION}; COMMIT;")
    _require_format(connection, file)
    connection.executescript("PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON;")
    return connection


def _connect(file: Path, mode: str) -> sqlite3.Connection:
    try:
        uri = f"{file.resolve().as_uri()}?mode={mode}"
        connection = sqlite3.connect(uri, uri=True, isolation_level=None, check_same_thread=False)
        connection.execute("PRAGMA schema_version")
    except sqlite3.Error as error:
        raise BadInput(f"{file}: {error}; check its permissions, or restore a backup") from None
    connection.row_factory = sqlite3.Row
    return connection


def _require_format(connection: sqlite3.Connection, file: Path) -> None:
    (found,) = connection.execute("PRAGMA user_version").fetchone()
    if found != FORMAT_VERSION:
        connection.close()
        remedy = "upgrade toneburst" if found > FORMAT_VERSION else "it is not toneburst's"
        raise BadInput(
            f"{file}: has format {found}, and this version reads {FORMAT_VERSION}; {remedy}"
        )
