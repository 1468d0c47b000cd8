"""Opens anything that counts as a recording."""

from pathlib import Path

from ...models.errors import BadInput
from ..store import database
from . import manifest
from .drafting import draft_manifest
from .exported import COVER_FILE, folder_origins, is_export, open_export
from .files import naming, read_channels
from .indexing import index_scans
from .open_guided_waves import is_open_guided_waves, open_guided_waves
from .recording import Recording
from .stored import open_stored


def open_recording(path: Path) -> Recording:
    """Reads and checks every trace, so that nothing bad is found half-way through a replay."""
    if not path.exists():
        raise BadInput(f"{path}: no such file or folder; check the name")
    folder, name = path if path.is_dir() else path.parent, path.resolve().name
    if _is_stored(path):
        return open_stored(folder)
    if file := _find_manifest(path):
        scans = index_scans(folder, manifest.read_manifest(file))
        return Recording(name, scans, folder_origins(folder))
    if is_open_guided_waves(path):
        return open_guided_waves(path)
    if (path / COVER_FILE).is_file():
        raise BadInput(f"{path}: holds results but no waveforms; export those too")
    if is_export(path):
        return open_export(path)
    rows = draft_manifest(folder, None if path.is_dir() else [path])
    for row in rows:
        if row.column is not None and read_channels(folder / row.file)[0].sample_rate_hz:
            raise BadInput(
                f"{folder / row.file}: its traces could be its rows or its columns; say which in "
                f"a manifest, which `toneburst inspect {folder} --write` drafts"
            )
    places = {f"{path}, trace {number} ({row.path})": row for number, row in enumerate(rows, 1)}
    return Recording(name, index_scans(folder, [places]))


def is_indexed(path: Path) -> bool:
    """Whether it says which trace is which, unlike bare files of samples."""
    exported = is_export(path) or (path / COVER_FILE).is_file()
    return bool(_is_stored(path) or _find_manifest(path) or exported or is_open_guided_waves(path))


def _is_stored(path: Path) -> bool:
    return path.name == database.FILE_NAME or (path / database.FILE_NAME).is_file()


def _find_manifest(path: Path) -> Path | None:
    with naming(path):
        candidates = sorted(path.iterdir()) if path.is_dir() else [path]
    # Notepad adds .txt, and Explorer hides that.
    names = (manifest.FILE_NAME, f"{manifest.FILE_NAME}.txt", "manifest.tsv", "manifest.txt")
    found = [file for file in candidates if file.name.lower() in names]
    if len(found) > 1:
        raise BadInput(f"{path}: has both {found[0].name} and {found[1].name}; remove one")
    if not found and any(file.name.lower().startswith("manifest.xls") for file in candidates):
        raise BadInput(f"{path}: the manifest is a workbook; save it as CSV UTF-8, as manifest.csv")
    return found[0] if found else None
