"""MATLAB's MAT files: versions 5 to 7 here, and 7.3 as HDF5.

SciPy's reader is not used. With one byte of a type code changed, `loadmat` 1.17 ends the process
with a segmentation fault. It also loads a variable whole, where an export is read a row at a time.
"""

import math
import mmap
import struct
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from .. import limits
from ..recording import Channel
from .arrays import channels_among

_HEADER_BYTES = 128
_TYPES = {1: "i1", 2: "u1", 3: "i2", 4: "u2", 5: "i4", 6: "u4", 12: "i8", 13: "u8"}
_TYPES |= {7: "f4", 9: "f8"}
_MATRIX, _COMPRESSED, _UTF8 = 14, 15, 16
_CELL, _STRUCT, _CHAR, _NUMERIC = 1, 2, 4, range(6, 16)
_COMPLEX_OR_LOGICAL = 0x0A00
_DAMAGE = (
    struct.error,
    zlib.error,
    LookupError,
    StopIteration,
    RuntimeError,
    TypeError,
    ArithmeticError,
)


def read(file: Path) -> list[Channel]:
    if _is_hdf5(file):
        from . import hdf5

        return hdf5.read(file, from_matlab=True)
    tree = open_tree(file)
    return channels_among({name: it for name, it in tree.items() if not isinstance(it, str)})


def open_tree(file: Path) -> dict[str, Any]:
    """Real arrays and text by name, where a struct's fields are `name/field`."""
    if _is_hdf5(file):
        return {}
    with file.open("rb") as opened:
        order = {b"IM": "<", b"MI": ">"}.get(opened.read(_HEADER_BYTES)[126:])
        if order is None:
            raise ValueError("is not a MAT file of version 5 or later; save it again with -v7")
        data = memoryview(mmap.mmap(opened.fileno(), 0, access=mmap.ACCESS_READ))
    tree: dict[str, Any] = {}
    unpacked_bytes = 0
    try:
        for kind, body in _elements(data[_HEADER_BYTES:], order):
            if kind == _COMPRESSED:
                kind, body = _unpacked(body, order, unpacked_bytes)
                unpacked_bytes += len(body)
            if kind != _MATRIX:
                raise KeyError(kind)
            tree.update(_contents(body, order, None))
    except _DAMAGE:
        raise ValueError("is damaged; copy it again") from None
    return tree


def _is_hdf5(file: Path) -> bool:
    with file.open("rb") as opened:
        head = opened.read(520)
    return b"\x89HDF" in (head[:4], head[512:516])


def _elements(data: memoryview, order: str) -> Iterator[tuple[int, memoryview]]:
    at = 0
    while at < len(data):
        kind, size = struct.unpack_from(f"{order}II", data, at)
        if kind >> 16:  # Up to four bytes share the tag.
            yield kind & 0xFFFF, data[at + 4 : at + 4 + min(kind >> 16, 4)]
            size = 0
        elif (missing := at + 8 + size - len(data)) > 0:
            raise ValueError(f"is cut short: {missing} bytes are missing; copy it again")
        else:
            yield kind, data[at + 8 : at + 8 + size]
        at += 8 + size + (0 if kind == _COMPRESSED else -size % 8)


def _unpacked(packed: memoryview, order: str, earlier_bytes: int) -> tuple[int, memoryview]:
    """Its tag is unpacked first, as that states the size."""
    (size,) = struct.unpack(f"{order}4xI", zlib.decompressobj().decompress(packed[:4096], 8))
    limits.require_size(earlier_bytes + size)
    unpacker = zlib.decompressobj()
    element = unpacker.decompress(packed, size + 16)
    if not unpacker.eof:
        raise zlib.error
    return next(_elements(memoryview(element), order))


def _contents(matrix: memoryview, order: str, name: str | None) -> Iterator[tuple[str, Any]]:
    if not matrix:
        return
    parts = _elements(matrix, order)
    (flags,) = struct.unpack_from(f"{order}I", next(parts)[1])
    array_class = flags & 0xFF
    if array_class not in (_CELL, _STRUCT, _CHAR, *_NUMERIC) or flags & _COMPLEX_OR_LOGICAL:
        return
    dimensions = next(parts)[1]
    shape = struct.unpack(f"{order}{len(dimensions) // 4}I", dimensions)
    own_name = str(next(parts)[1], "utf-8", "replace")
    if not (name := name or own_name):  # MATLAB's own workspace
        return
    if array_class == _CELL:
        for number, (_, cell) in enumerate(parts, 1):
            yield from _contents(cell, order, f"{name}/{number}")
    elif array_class == _STRUCT:
        (width,) = struct.unpack(f"{order}I", next(parts)[1])
        names = struct.iter_unpack(f"{width}s", next(parts)[1])
        fields = [str(field.partition(b"\0")[0], "utf-8", "replace") for (field,) in names]
        for at, (_, value) in enumerate(parts):
            index, field = divmod(at, len(fields))
            parent = name if math.prod(shape) == 1 else f"{name}/{index + 1}"
            yield from _contents(value, order, f"{parent}/{fields[field]}")
    elif math.prod(shape):
        kind, values = next(parts)
        if array_class == _CHAR:
            wide = "utf-16-le" if order == "<" else "utf-16-be"
            yield name, str(values, "utf-8" if kind in (_UTF8, 1, 2) else wide, "replace")
        else:
            if len(values) != math.prod(shape) * np.dtype(_TYPES[kind]).itemsize:
                raise IndexError(name)
            yield name, np.ndarray(shape, order + _TYPES[kind], values, order="F")
