"""IEEE 488.2 blocks of binary data."""

import io
from collections.abc import Callable

Read = Callable[[int], bytes]


def read_blocks(read: Read, expected_bytes: int) -> bytes:
    """One block, or equal blocks joined by `;`. `read` gives exactly as many bytes as asked for."""
    header, size = _header(read, expected_bytes)
    if not size or expected_bytes % size:
        raise ValueError(f"a block of {size} bytes where {expected_bytes} were expected")
    parts = [read(size + 1)]
    others = expected_bytes // size - 1
    if others and parts[0].endswith(b";"):
        # In one read: over VXI-11 each costs a round trip, and there may be thousands of frames.
        rest = io.BytesIO(read(others * (len(header) + size + 1)))
        while rest.read(len(header)) == header:
            parts.append(rest.read(size + 1))
    if b"".join(part[-1:] for part in parts) != b";" * others + b"\n":
        raise ValueError(f"{len(parts)} blocks of {size} bytes, not {expected_bytes} bytes in all")
    return b"".join(memoryview(part)[:-1] for part in parts)


def _header(read: Read, expected_bytes: int) -> tuple[bytes, int]:
    start = read(2)
    if start[:1] != b"#":
        raise ValueError("the reply is not a block")
    if start == b"#0":
        return start, expected_bytes
    digits = read(int(start[1:], 16))
    return start + digits, int(digits)
