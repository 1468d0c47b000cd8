import numpy as np
import pytest
from composite import array_station

from toneburst.models.diagnosis.array.echoes import Echoes, EchoFinder, Slowness
from toneburst.models.diagnosis.array.images import Imager


@pytest.mark.parametrize("seed", range(3))
def test_what_jitter_leaves_of_every_direct_wave_is_no_scatterer(seed):
    layout, rng = array_station().layout, np.random.default_rng(seed)
    finder, paths = EchoFinder(layout), len(layout.lengths_mm)
    noise = rng.normal(0, 0.003, (paths, len(finder.detours_mm), 2)) @ [1, 1j]
    direct = np.exp(-((finder.detours_mm / finder.pulse_mm) ** 2))
    left_over = np.outer(0.03 * np.exp(2j * np.pi * rng.random(paths)), direct)
    traces = (noise + left_over).astype(np.complex64)
    echoes = Echoes(traces, np.zeros(paths), np.ones(paths, bool), Slowness(np.zeros(5)), 0)
    _, scatterers = Imager(layout, finder).delay_and_sum(echoes)
    assert not any(it.sharp for it in scatterers)
