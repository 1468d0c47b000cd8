"""The LW-CSC that names a damage's region from all the paths' echoes at once."""

import numpy as np

from ...networks.mlista import Architecture, Layer
from ...schema import Floats
from .echoes import Echoes, EchoFinder
from .layout import Layout

# Three samples to the shortest wavelength.
_DECIMATION = 4


def region_input(echoes: Echoes) -> Floats:
    """The traces end to end, so that the kernels are shared and only the head tells paths apart."""
    signal = echoes.traces[:, ::_DECIMATION].real.ravel()
    return np.asarray(signal / (signal.std() + 1e-12), np.float32)


def region_architecture(
    layout: Layout, finder: EchoFinder, unfoldings: int, tonebursts: bool
) -> Architecture:
    turns = finder.spectra.wavenumber_per_mm * finder.step_mm * _DECIMATION / (2 * np.pi)
    low, high = np.quantile(turns, [0.15, 0.7])
    return Architecture(
        samples=len(layout.pairs) * len(finder.detours_mm[::_DECIMATION]),
        classes=len(layout.regions_mm),
        layers=(
            Layer(kernels=8, size=16, stride=2),
            Layer(kernels=8, size=4, stride=2),
            Layer(kernels=8, size=4, stride=2),
        ),
        unfoldings=unfoldings,
        toneburst_band=(low, high) if tonebursts else None,
        toneburst_cycles=2,
    )
