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
        self._burst_s = layout.pickup_s(min(layout.frequencies_hz))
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
        expected = self._fitted(terms, signals) @ self._to_time.conj()
        return expected, scan - expected

    def _fitted(self, terms: Complexes, signals: Complexes) -> Complexes:
        """Least squares, then again with less trust in the waveforms that fitted badly.

        One disturbed path would otherwise spread to all that share its transducers.
        """
        across, sharing = terms.conj().swapaxes(-1, -2), self._sharing[:, None]
        products, wanted = across @ terms @ sharing, across @ signals[..., None]
        energy = np.maximum((abs(signals) ** 2).sum(axis=-1), 1e-40)
        present = signals.any(axis=-1)
        trust = np.ones(energy.shape)
        for _ in range(3):
            gathering = sharing.swapaxes(-1, -2) * trust[..., None, None]
            normal = np.einsum("pfut,pftv->fuv", gathering, products, optimize=True)
            normal += (1e-6 * abs(normal).max() + 1e-40) * np.eye(normal.shape[-1])
            unknowns = np.linalg.solve(normal, (gathering @ wanted).sum(axis=0))
            fitted = (terms @ (sharing @ unknowns))[..., 0]
            misfit = (abs(signals - fitted) ** 2).sum(axis=-1) / energy
            trust = 1 / (1 + misfit / (2 * np.median(misfit[present]) + 1e-8))
        return np.asarray(fitted)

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
