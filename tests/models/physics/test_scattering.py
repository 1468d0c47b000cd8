import numpy as np
import pytest
from scipy import special

from toneburst.models.physics.scattering import Disc


@pytest.mark.parametrize("inside_squared", [0.18, 0.3, -0.05])
def test_matches_the_textbook_series(inside_squared):
    k, radius, source, receiver = 0.5, 20.0, np.array([-150, 30]), np.array([90, -10])
    inner, n = np.sqrt(inside_squared + 0j), np.arange(-30, 31)
    slope = inner * special.jvp(n, inner * radius) / special.jv(n, inner * radius)
    response = -(k * special.jvp(n, k * radius) - slope * special.jv(n, k * radius)) / (
        k * special.h2vp(n, k * radius) - slope * special.hankel2(n, k * radius)
    )
    angle = np.arctan2(*receiver[::-1]) - np.arctan2(*source[::-1])
    waves = special.hankel2(n, k * np.hypot(*source)) * special.hankel2(n, k * np.hypot(*receiver))
    direct = special.hankel2(0, k * np.hypot(*(source - receiver)))

    disc = Disc((0, 0), radius, np.array([k]), np.array([inside_squared]))
    expected = 1 + (response * waves * np.exp(1j * n * angle)).sum() / direct
    assert disc.transmission(tuple(source), tuple(receiver))[0] == pytest.approx(expected, abs=1e-6)


def test_a_faster_patch_advances_the_wave_behind_it():
    disc = Disc((0, 0), 60, np.array([2.0]), np.array([1.998**2]))
    assert np.angle(disc.transmission((-150, 0), (150, 0)))[0] == pytest.approx(0.24, abs=0.02)
