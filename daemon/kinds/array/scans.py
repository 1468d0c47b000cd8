"""Sorts a scan's waveforms into the layout, and compares them with a healthy scan's."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ....models.diagnosis.array.echoes import Echoes, EchoFinder
from ....models.diagnosis.array.layout import Layout
from ....models.diagnosis.array.spectra import in_both
from ....models.schema import Complexes, Flags, Floats
from ....models.signal.timebase import TimeBase
from ...records import Target, Waveform

# A transducer has failed when its paths have changed in gain by more than this, beside the rest.
# A damage close in front of one shades it by less.
_LEAST_GAIN = 0.6
# With fewer, the transducers' own gains could explain any change.
_FEWEST_PATHS_PER_TRANSDUCER = 1.5


@dataclass(frozen=True)
class Compared:
    echoes: Echoes | None
    """None if too few paths are left."""
    failed: dict[str, float | None] = field(default_factory=dict)
    """The gain of each transducer that was left out, or None if none of its paths can be used."""
    waveform_share: float = 0.0
    """Of those that the layout calls for, how many were compared."""


def enough_paths(layout: Layout, chosen: Flags) -> bool:
    ends = layout.incidence[chosen]
    return len(ends) >= _FEWEST_PATHS_PER_TRANSDUCER * max(int(ends.any(axis=0).sum()), 1)


class ScanReader:
    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.finder = EchoFinder(layout)
        self._paths = {frozenset(pair): index for index, pair in enumerate(layout.pairs)}

    def check(self, time: TimeBase) -> None:
        """Raises ValueError, with the remedy, for a record that cannot be used."""
        top_hz, needed_s = self.layout.band_hz[1], self.layout.needed_s
        if time.sample_rate_hz <= 2 * top_hz:
            raise ValueError(
                f"it is sampled at {time.sample_rate_hz:g} Hz, but the bursts reach {top_hz:g} Hz; "
                "sample at over twice that"
            )
        starts_by_s = self.layout.pickup_s(self.layout.frequencies_hz[0])
        if time.t0_s > starts_by_s or time.end_s < needed_s:
            raise ValueError(
                f"the echoes come from {starts_by_s * 1e6:.0f} to {needed_s * 1e6:.0f} us, but the "
                f"record runs from {time.t0_s * 1e6:.0f} to {time.end_s * 1e6:.0f} us; record more "
                "samples, or check the time origin"
            )

    def place(self, target: Target) -> tuple[int, int] | None:
        """The indices of its path and frequency, if the layout has both."""
        path = self._paths.get(frozenset(target.path.split("-")))
        tones_hz = self.layout.frequencies_hz
        given_hz = target.frequency_hz or (tones_hz[0] if len(tones_hz) == 1 else 0)
        tones = [n for n, hz in enumerate(tones_hz) if math.isclose(hz, given_hz, rel_tol=1e-3)]
        return (path, tones[0]) if path is not None and tones else None

    def spectra(
        self, waveforms: Sequence[Waveform], volts: Sequence[Floats | None] | None = None
    ) -> Complexes:
        """Of the waveforms without a fault, or of `volts` in their places."""
        spectra = self.finder.spectra
        scan = np.zeros((len(self.layout.pairs), *spectra.drives.shape), np.complex64)
        records = [it.volts for it in waveforms] if volts is None else volts
        for waveform, record in zip(waveforms, records, strict=True):
            place = self.place(waveform.target)
            if place and record is not None and not waveform.quality.fault:
                scan[place] = spectra.of(record, waveform.time)
        return scan

    def compare(self, scan: Complexes, healthy: Complexes) -> Compared:
        present = in_both(scan, healthy)
        usable = np.asarray(present.any(axis=1))
        if not usable.any():
            return Compared(None)
        now, before = (
            np.linalg.norm(it * present[..., None], axis=(1, 2)) for it in (scan, healthy)
        )
        gain = now / np.where(usable, before, 1)
        gain /= np.median(gain[usable])

        incidence = self.layout.incidence
        failed: dict[str, float | None] = {}
        for name, its_paths in zip(self.layout.transducers_mm, incidence.T, strict=True):
            gains = gain[its_paths & usable]
            own = float(np.median(gains)) if gains.size else None
            if its_paths.any() and (own is None or not _LEAST_GAIN < own < 1 / _LEAST_GAIN):
                failed[name] = own
                present[its_paths] = False
        if not enough_paths(self.layout, present.any(axis=1) & self.layout.imaged):
            return Compared(None, failed)
        echoes = self.finder.find(scan * present[..., None], healthy)
        return Compared(echoes, failed, float(present.mean()))
