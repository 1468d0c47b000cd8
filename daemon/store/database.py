"""Opens the database of a data folder."""

import sqlite3
from pathlib import Path

from ...models.errors import BadInput, ToneburstError

FILE_NAME = "toneburst.sqlite"
FORMAT_VERSION = 1

# Written beside the database by a service, for as long as it holds the folder.
ADDRESS_FILE, TOKEN_FILE = "service.json", "token"


class StoreError(ToneburstError):
    """The disk is full or failing. What was committed before is whole."""


def open_for_reading(folder: Path) -> sqlite3.Connection:
    file = folder / FILE_NAME
    if not file.is_file():
        raise BadInput(f"{folder}: not a data folder, as it has no {FILE_NAME}; check the name")
    try:
        connection = _connect(file, "ro")
    except ToneburstError:
        # A reader needs an index file, which a full or read-only disk cannot take. With an empty
        # log there is nothing to index, and the database file alone is the whole truth.
        log = file.with_name(f"{FILE_NAME}-wal")
        if log.exists() and log.stat().st_size:
            raise
        connection = _connect(file, "ro&immutable=1")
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
    connection.executescript(
        # The log grows while a long backup reads, and would otherwise never shrink again.
        "PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON; PRAGMA journal_size_limit = 67108864;"
    )
    return connection


def _connect(file: Path, mode: str) -> sqlite3.Connection:
    try:
        uri = f"{file.resolve().as_uri()}?mode={mode}"
        connection = sqlite3.connect(uri, uri=True, isolation_level=None, check_same_thread=False)
        connection.execute("PRAGMA schema_version")
    except sqlite3.Error as error:
        if error.sqlite_errorcode & 0xFF in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
            raise StoreError(f"{file}: {error}; check that the disk has room") from None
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
