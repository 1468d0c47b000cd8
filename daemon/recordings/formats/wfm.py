"""Tektronix .wfm, through Tektronix's own library."""

import os
from pathlib import Path

import numpy as np

from .. import limits
from ..recording import Channel
from .units import not_analog, require_voltage_trace


def read(file: Path) -> list[Channel]:
    try:
        from tm_data_types import AnalogWaveform, read_file
    except ImportError:
        raise ValueError(
            "reading .wfm files needs toneburst installed with its [wfm] extra"
        ) from None
    limits.require_file_size(file)
    _require_whole(file)
    try:
        waveform: AnalogWaveform = read_file(str(file))
    except Exception as error:  # the library has no error type of its own
        raise ValueError(f"is damaged, or no .wfm file ({error}); copy it again") from None
    if not isinstance(waveform, AnalogWaveform):
        raise not_analog(type(waveform).__name__.removesuffix("Waveform"))
    units = (waveform.x_axis_units, waveform.y_axis_units)
    # The library gives bytes, whatever its annotations say.
    require_voltage_trace(*(os.fsdecode(unit).rstrip("\0") for unit in units))

    # A summary frame is the average of the others, not another shot.
    summary = getattr(waveform, "summary_frame_index", None)
    frames = [waveform.frame_data(at) for at in range(waveform.frame_count) if at != summary]
    volts = np.array(frames, float) * waveform.y_axis_spacing + waveform.y_axis_offset
    if not (interval_s := waveform.x_axis_spacing) > 0:
        raise ValueError("its time base is damaged; save it again")
    t0_s = -(waveform.trigger_index or 0) * interval_s
    return [Channel(waveform.source_name or "CH1", volts, 1 / interval_s, t0_s)]


def _require_whole(file: Path) -> None:
    """The library would return what is left of a file that was cut short."""
    with file.open("rb") as opened:
        head = opened.read(15)
    stated = len(head) + int.from_bytes(head[11:], "little" if head[:1] == b"\x0f" else "big")
    if head[2:7] == b":WFM#" and (missing := stated - file.stat().st_size) > 0:
        raise ValueError(f"is cut short: {missing} bytes are missing; copy it again")
