"""Finds the traces and their time base among the named arrays of a MAT or HDF5 file."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..limits import FEWEST_SAMPLES
from ..recording import Channel
from .columns import SLOWEST_RATE_HZ, channels_of, in_volts, is_time_name, time_base

_RATE = re.compile(r"(fs|sampl(e|ing)(rate|freq(uency)?))(hz)?")
_INTERVAL = re.compile(r"(dt|tinterval|sampleinterval|xinc)s?")
_START = re.compile(r"(t0|tstart|xorg)s?")

Arrays = Mapping[str, NDArray[Any]]


def channels_among(arrays: Arrays) -> list[Channel]:
    """Names are paths, and a time base holds for what is beside or below it."""
    rates_hz: dict[str, float | None] = {}
    starts_s: dict[str, float] = {}
    lengths: dict[str, int] = {}
    traces = {}
    for name, array in arrays.items():
        group, _, last = name.rpartition("/")
        word, array = re.sub(r"[\W_]", "", last.lower()), array.squeeze()
        if array.ndim == 0:
            if _START.fullmatch(word):
                starts_s[group] = float(array)
            elif _RATE.fullmatch(word) or _INTERVAL.fullmatch(word):
                said_hz = float(array if _RATE.fullmatch(word) else 1 / array)
                # A low figure is in kHz or MHz, and does not say which.
                _set_rate(rates_hz, group, None if said_hz < SLOWEST_RATE_HZ else said_hz)
        elif array.ndim > 2 or max(array.shape) < FEWEST_SAMPLES:
            continue
        elif array.ndim == 1 and is_time_name(last):
            own_hz, starts_s[group] = time_base(array, last)
            _set_rate(rates_hz, group, own_hz)
            lengths[group] = len(array)
        else:
            traces[name] = array
    if not traces:
        raise ValueError(
            f"has no 1-D or 2-D array of real numbers with {FEWEST_SAMPLES} samples or more; save "
            "each trace as a vector, or as a row of a matrix"
        )
    channels = []
    for name, array in traces.items():
        rate_hz, t0_s = _nearest(rates_hz, name), _nearest(starts_s, name) or 0.0
        samples = _nearest(lengths, name)
        if samples and samples not in array.shape:
            rate_hz, t0_s, samples = None, 0.0, None
        for channel in _channels(name, array, samples):
            timed = channel.sample_rate_hz is not None
            channels.append(
                channel if timed else replace(channel, sample_rate_hz=rate_hz, t0_s=t0_s)
            )
    return channels


def _channels(name: str, array: NDArray[Any], samples: int | None) -> list[Channel]:
    array = np.atleast_2d(array)
    rows, columns = array.shape
    if samples is None and min(rows, columns) == 2:
        found = channels_of(array if columns == 2 else array.T)
        if len(found) == 1:
            return [replace(found[0], name=name)]
    if columns != samples and (rows == samples or columns < FEWEST_SAMPLES):
        array = array.T
    either_way = samples is None and min(rows, columns) >= FEWEST_SAMPLES
    return [Channel(name, in_volts(array, name), plain=True, either_way=either_way)]


def _set_rate(rates_hz: dict[str, float | None], group: str, rate_hz: float | None) -> None:
    known_hz = rates_hz.get(group)
    if known_hz and rate_hz and abs(rate_hz / known_hz - 1) > 1e-4:
        raise ValueError(f"gives two sample rates, {known_hz:g} and {rate_hz:g} Hz; remove one")
    rates_hz[group] = known_hz or rate_hz


def _nearest(values: Mapping[str, Any], name: str) -> Any:
    while name and name not in values:
        name = name.rpartition("/")[0]
    return values.get(name)
