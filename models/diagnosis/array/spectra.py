"""An array's records as short spectra, and what a change of temperature does to them."""

import numpy as np

from ...physics.tonebursts import toneburst
from ...schema import Complexes, Flags, Floats
from ...signal.timebase import TimeBase
from .layout import Layout

# Relative changes of A0's wavenumber that are tried: about 50 C either way for carbon and epoxy.
_SLOWINGS = np.linspace(-0.03, 0.03, 61)


class Spectra:
    """Scans are (path, frequency, bin), with zeros for a waveform that is missing."""

    def __init__(self, layout: Layout) -> None:
        self._needed_s = layout.needed_s
        self._burst_s = layout.cycles / min(layout.frequencies_hz)
        period_s = 1.25 * layout.needed_s
        first, last = np.multiply(layout.band_hz, period_s).astype(int)
        self.frequency_hz = np.arange(max(first, 1), last + 1) / period_s
        self.wavenumber_per_mm = layout.laminate.wavenumber_per_mm(self.frequency_hz)
        self._times_s = np.arange(len(self.frequency_hz)) * period_s / len(self.frequency_hz)
        self._transforms: dict[TimeBase, tuple[slice, Floats]] = {}

        tones_hz = np.array(layout.frequencies_hz)[:, None]
        fine_s = np.linspace(0, self._burst_s, 512)
        bursts = np.array([toneburst(fine_s, hz, layout.cycles) for hz in layout.frequencies_hz])
        drives = bursts @ self._waves(fine_s).conj()
        self.drives: Complexes = drives / abs(drives).max(axis=1, keepdims=True)
        self._detuning = (self.frequency_hz / tones_hz - 1) * layout.cycles / 2
        self._passed = np.clip(4 * (1.1 - abs(self._detuning)), 0, 1)

        # What arrives at time t has come c_g t, so a slowing s delays its phase by s k c_g t.
        speed_mm_per_s = layout.laminate.group_mm_per_s(self.frequency_hz)
        travelled_s = self._times_s - self._burst_s / 3
        self._phase_rad = np.outer(travelled_s, self.wavenumber_per_mm * speed_mm_per_s)
        self._to_time = self._waves(self._times_s) / np.sqrt(len(self._times_s))
        ends = layout.incidence
        self._sharing = np.zeros((len(ends), 3, 2 * ends.shape[1] + 1))
        """(path, term, unknown): a gain and a lag for each transducer, and one damping."""
        self._sharing[:, 0, :-1:2] = self._sharing[:, 1, 1::2] = ends
        self._sharing[:, 2, -1] = 1
        self._slowed = np.array([self._slowing(it).ravel() for it in _SLOWINGS], np.complex64)

    def of(self, volts: Floats, time: TimeBase) -> Complexes:
        """Along the last axis. The gate leaves out the drive's pickup and the late echoes."""
        if time not in self._transforms:
            used = time.between(self._burst_s, self._needed_s)
            times_s = time.times_s()[used]
            inside_s = np.minimum(times_s - self._burst_s, self._needed_s - times_s)
            gate = np.sin(np.pi / 2 * np.clip(2 * inside_s / self._burst_s, 0, 1)) ** 2
            transform = gate[:, None] * self._waves(times_s).conj() / time.sample_rate_hz
            self._transforms = {time: (used, transform.astype(np.complex64).view(np.float32))}
        used, parts = self._transforms[time]
        gated = volts[..., used].astype(np.float32)
        gated -= gated.mean(axis=-1, keepdims=True)
        return (gated @ parts).view(np.complex64)

    def residuals(self, scan: Complexes, healthy: Complexes) -> tuple[Complexes, Complexes]:
        """The healthy scan at this one's temperature and gains, and this one less that."""
        scan, healthy = scan * self._passed, healthy * self._passed
        signals = scan @ self._to_time.T
        bins = scan.shape[-1]
        overlap = signals.reshape(-1, bins).conj().T @ healthy.reshape(-1, bins)
        match = abs(self._slowed @ overlap.ravel().astype(np.complex64))
        slowed = self._slowing(_peak(_SLOWINGS, match)).T

        # The rest is damping and each transducer's own gain and lag. A fit for each waveform
        # would also remove a damage's shadow on the direct wave, which does most to locate it.
        level, tilted = healthy @ slowed, (healthy * self._detuning) @ slowed
        late = 2 * self._times_s / self._needed_s - 1
        terms = np.stack([level, tilted, level * late], axis=-1)
        across = terms.conj().swapaxes(-1, -2)
        sharing = self._sharing[:, None]
        gathering = sharing.swapaxes(-1, -2)
        products = (gathering @ (across @ terms) @ sharing).sum(axis=0)
        wanted = (gathering @ (across @ signals[..., None])).sum(axis=0)
        ridge = (1e-6 * abs(products).max() + 1e-40) * np.eye(products.shape[-1])
        fitted = terms @ (sharing @ np.linalg.solve(products + ridge, wanted))
        expected = fitted[..., 0] @ self._to_time.conj()
        return expected, scan - expected

    def _slowing(self, slowing: float) -> Complexes:
        return np.asarray(self._to_time * np.exp(-1j * slowing * self._phase_rad))

    def _waves(self, times_s: Floats) -> Complexes:
        return np.exp(2j * np.pi * np.outer(times_s, self.frequency_hz))


def in_both(scan: Complexes, other: Complexes) -> Flags:
    """Which waveforms two scans have in common, as (path, frequency)."""
    return np.asarray(scan.any(axis=-1) & other.any(axis=-1))


def _peak(places: Floats, heights: Floats) -> float:
    """Between the samples, by a parabola through the top three."""
    top = int(np.clip(heights.argmax(), 1, len(heights) - 2))
    before, at, after = heights[top - 1 : top + 2]
    curve = before - 2 * at + after
    shift = np.clip((before - after) / (2 * curve), -1, 1) if curve < 0 else 0
    return float(places[top] + shift * (places[1] - places[0]))
