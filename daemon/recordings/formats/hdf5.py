"""HDF5 files, which MAT files of version 7.3 also are."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from .. import limits
from ..open_guided_waves import SIGNALS
from ..recording import Channel
from .arrays import channels_among

_NOT_NUMBERS = (b"char", b"logical")


def read(file: Path, from_matlab: bool = False) -> list[Channel]:
    with open_tree(file) as root, _refusing_damage():
        items: dict[str, Any] = {"": root}
        # This follows no link to another file.
        root.visititems(lambda name, item: items.update({str(name): item}))
        datasets = {name: item for name, item in items.items() if _holds_numbers(name, item)}
        if SIGNALS in datasets:  # Open Guided Waves: the rest are settings, not traces
            datasets = {SIGNALS: datasets[SIGNALS]}
        limits.require_size(sum(item.nbytes for item in datasets.values()))
        arrays = {name: np.asarray(item[()]) for name, item in datasets.items()}
        if from_matlab:
            arrays = {name: array.T for name, array in arrays.items()}
        for name, item in items.items():
            for key in item.attrs:
                attribute = item.attrs.get_id(key)
                if attribute.shape in ((), (1,)) and attribute.dtype.kind in "fiu":
                    arrays[f"{name}/{key}".lstrip("/")] = np.asarray(item.attrs[key])
    return channels_among(arrays)


def open_tree(file: Path) -> Any:
    with _refusing_damage():
        return h5py.File(file, "r", locking=False)


def _holds_numbers(name: str, item: Any) -> bool:
    if not isinstance(item, h5py.Dataset) or name.startswith("#") or not item.size:
        return False
    if item.external or item.is_virtual:
        raise ValueError(f"keeps {name} in other files; save it with the samples inside")
    if item.dtype.kind not in "fiu" or item.attrs.get("MATLAB_class") in _NOT_NUMBERS:
        return False
    limits.require_size(item.nbytes)
    # HDF5 would fill what was never written with zeros.
    if item.id.get_space_status() == h5py.h5d.SPACE_STATUS_NOT_ALLOCATED or (
        item.chunks
        and item.id.get_num_chunks() < np.ceil(np.divide(item.shape, item.chunks)).prod()
    ):
        raise ValueError(f"{name} was not written to its end; save it again")
    return True


@contextmanager
def _refusing_damage() -> Iterator[None]:
    try:
        yield
    except PermissionError:
        raise
    except (OSError, RuntimeError, KeyError, TypeError, OverflowError) as error:
        raise ValueError(f"is cut short, damaged or not HDF5 ({error}); copy it again") from None
