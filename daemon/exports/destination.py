"""Puts an export in place whole, or not at all."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ...models.errors import BadInput, ToneburstError
from ..recordings.exported import COVER_FILE, is_export
from .tables import RESULTS

_OURS = {COVER_FILE, "manifest.csv", "waveforms", "maps", *(f"{it}.csv" for it in RESULTS)}


@contextmanager
def whole_or_nothing(out: Path, replace: bool) -> Iterator[Path]:
    """Gives a name to write to, beside `out`, and renames it once it is on the disk."""
    _require_free(out, replace)
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        scratch = tempfile.TemporaryDirectory(prefix=".unfinished-export-", dir=out.parent)
    except OSError as error:
        raise BadInput(f"{out}: {error.strerror}; choose another place") from None
    try:
        with scratch as name:
            new, old = Path(name, "new"), Path(name, "old")
            yield new
            for path in (*new.rglob("*"), new):
                _flush(path)
            _require_free(out, replace)
            try:
                if out.is_dir() or (out.exists() and new.is_dir()):
                    out.rename(old)
                new.replace(out)
            finally:
                if old.exists() and not out.exists():
                    old.rename(out)
            _flush(out.parent)
    except OSError as error:
        raise ToneburstError(f"{out}: {error.strerror or error}; nothing was exported") from None


def _require_free(out: Path, replace: bool) -> None:
    if not out.exists() or (out.is_dir() and not any(out.iterdir())):
        return
    if not replace:
        raise BadInput(f"{out}: exists already; choose another name, or add --force")
    names = {it.name for it in out.iterdir()} if out.is_dir() else set()
    if not (is_export(out) or (COVER_FILE in names and names <= _OURS)):
        raise BadInput(
            f"{out}: holds something other than an export, and --force replaces only those; "
            "choose another name"
        )


def _flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
