"""How large an input may be. Each is far above real use, and is checked before reading."""

from pathlib import Path

FEWEST_SAMPLES = 16
MOST_SAMPLES = 50_000_000
"""To a trace."""
MOST_BYTES = 2_000_000_000
"""Of a file that is read whole, and of what it unpacks to."""
MOST_MANIFEST_BYTES = 1_000_000_000
LONGEST_LINE = 10_000_000


def require_size(size_bytes: int, most_bytes: int = MOST_BYTES) -> None:
    if size_bytes > most_bytes:
        raise ValueError(
            f"holds {size_bytes / 1e6:,.0f} MB, and the limit is {most_bytes / 1e6:,.0f} MB; "
            "split it into several files"
        )


def require_file_size(file: Path, most_bytes: int = MOST_BYTES) -> None:
    if not file.is_file():
        file.stat()
        raise ValueError("is not a file; check the name")
    require_size(file.stat().st_size, most_bytes)
