"""Sorts a scan's waveforms into the layout, and compares them with a healthy scan's."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ....models.diagnosis.array.echoes import Echoes, EchoFinder
from ....models.diagnosis.array.layout import Layout
from ....models.schema import Complexes, Floats
from ....models.signal.timebase import TimeBase
from ...records import Target, Waveform

# A transducer has failed when its paths have changed in gain by more than this, beside the rest.
# A damage close in front of one shades it by less.
_GAIN_RANGE = (0.6, 1 / 0.6)
# With fewer, the transducers' own gains could explain any change.
_FEWEST_PATHS_PER_TRANSDUCER = 1.5


@dataclass(frozen=True)
class Compared:
    echoes: Echoes | None
    """None if too few paths are left."""
    failed: dict[str, str] = field(default_factory=dict)
    """What is wrong with each transducer that was left out."""
    waveform_share: float = 0.0
    """Of those that the layout calls for, how many were compared."""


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
        starts_by_s = self.layout.cycles / self.layout.frequencies_hz[0]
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
        for waveform, record in zip(
            waveforms, volts or [it.volts for it in waveforms], strict=True
        ):
            place = self.place(waveform.target)
            if place and record is not None and not waveform.quality.fault:
                scan[place] = spectra.of(record, waveform.time)
        return scan

    def compare(self, scan: Complexes, healthy: Complexes) -> Compared:
        incidence, names = self.layout.incidence.T, list(self.layout.transducers_mm)
        present = scan.any(axis=-1) & healthy.any(axis=-1)
        usable = present.any(axis=1)
        if not usable.any():
            return Compared(None)
        now, before = (
            np.linalg.norm(it * present[..., None], axis=(1, 2)) for it in (scan, healthy)
        )
        gain = now / np.where(usable, before, 1)
        gain /= np.median(gain[usable])

        failed = {}
        for name, its_paths in zip(names, incidence, strict=True):
            if not its_paths.any():
                continue
            if not usable[its_paths].any():
                failed[name] = "has no path left to compare"
            elif not _GAIN_RANGE[0] < (own := np.median(gain[its_paths & usable])) < _GAIN_RANGE[1]:
                failed[name] = f"gives {own:.0%} of its baseline's signal"
                present[its_paths] = False
        usable = present.any(axis=1)
        if usable.sum() < _FEWEST_PATHS_PER_TRANSDUCER * max(incidence[:, usable].any(1).sum(), 1):
            return Compared(None, failed)
        return Compared(
            self.finder.find(scan * present[..., None], healthy), failed, present.mean()
        )
