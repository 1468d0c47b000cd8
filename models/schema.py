"""The base of every setting and record, and the types they share."""

from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import AfterValidator, BaseModel, ConfigDict, PositiveFloat

Floats = NDArray[np.floating]
Complexes = NDArray[np.complexfloating]
Flags = NDArray[np.bool_]

Point = tuple[float, float]


def _rising(pair: tuple[float, float]) -> tuple[float, float]:
    if pair[0] >= pair[1]:
        raise ValueError("give the lower value first, then the higher")
    return pair


Interval = Annotated[tuple[float, float], AfterValidator(_rising)]
Band = Annotated[tuple[PositiveFloat, PositiveFloat], AfterValidator(_rising)]


class Schema(BaseModel):
    """Immutable, hashable and strict about unknown keys. A field's docstring describes it."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        defer_build=True,
    )
