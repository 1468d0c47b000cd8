"""NumPy's .npy: one trace, or one trace a row."""

from pathlib import Path
from tokenize import TokenError

import numpy as np

from ..limits import FEWEST_SAMPLES
from ..recording import Channel


def read(file: Path) -> list[Channel]:
    try:
        array = np.lib.format.open_memmap(file, mode="r")
    except (ValueError, SyntaxError, EOFError, TokenError, TypeError, OverflowError) as error:
        raise ValueError(f"not a whole array of numbers ({error}); save it again") from None
    if array.dtype.kind not in "fiu" or array.ndim not in (1, 2):
        raise ValueError(
            f"holds {array.dtype} values in shape {array.shape}; save real numbers, one trace a row"
        )
    volts = np.atleast_2d(np.asarray(array))
    if volts.shape[1] == 1:
        volts = volts.T
    return [Channel("CH1", volts, plain=True, either_way=len(volts) >= FEWEST_SAMPLES)]
