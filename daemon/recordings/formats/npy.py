"""NumPy's .npy: one trace, or one trace a row."""

from pathlib import Path

import numpy as np

from ..recording import Channel


def read(file: Path) -> list[Channel]:
    try:
        array = np.lib.format.open_memmap(file, mode="r")
    except (ValueError, SyntaxError, EOFError) as error:
        raise ValueError(f"not a whole array of numbers ({error}); save it again") from None
    if array.dtype.kind not in "fiu" or array.ndim not in (1, 2):
        raise ValueError(
            f"holds {array.dtype} values in shape {array.shape}; save real numbers, one trace a row"
        )
    one_column = array.ndim == 2 and array.shape[1] == 1
    return [Channel("CH1", np.atleast_2d(np.asarray(array.T if one_column else array)))]
