import csv

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from toneburst.models.physics.lamb import LambMode
from toneburst.models.physics.materials import Material


@pytest.mark.parametrize("name", ["S0", "A0", "S1", "A1"])
@pytest.mark.parametrize(("quantity", "tolerance"), [("phase", 1e-4), ("group", 5e-3)])
def test_agrees_with_independent_curves(shared, name, quantity, tolerance):
    mode = LambMode(name, Material(longitudinal_m_per_s=6420, shear_m_per_s=3040), 1.0)
    with (shared / "dispersion-aluminium.csv").open() as file:
        rows = [row for row in csv.reader(file) if row[:2] == [quantity, name]]
    mhz, expected = np.array([row[2:] for row in rows], float).T
    clear = mhz * 1e6 > 1.02 * mode.cutoff_hz
    assert clear.mean() > 0.45
    velocity = getattr(mode, f"{quantity}_velocity_m_per_s")(mhz[clear] * 1e6)
    np.testing.assert_allclose(velocity, expected[clear], rtol=tolerance)


@given(
    ratio=st.sampled_from([1.45, 1.7, 1.83, 2.0, 2.4, 3.0]),
    name=st.sampled_from(["S0", "A0", "S1", "A1", "A2"]),
    above_cutoff_hz=st.floats(1e5, 1.5e6),
)
def test_solves_the_rayleigh_lamb_equation(ratio, name, above_cutoff_hz):
    mode = LambMode(name, Material(longitudinal_m_per_s=3000 * ratio, shear_m_per_s=3000), 2.0)
    frequency_hz = mode.cutoff_hz + above_cutoff_hz
    k = mode.wavenumber(frequency_hz) * np.array([0.9999, 1.0001])
    shear = 2 * np.pi * frequency_hz / 3e6
    p, q = np.sqrt((shear / ratio) ** 2 - k**2 + 0j), np.sqrt(shear**2 - k**2 + 0j)
    a, b = (p, q) if name[0] == "S" else (q, p)
    residual = (q**2 - k**2) ** 2 * np.cos(a) * np.sin(b) / b + 4 * k**2 * a * np.sin(a) * np.cos(b)
    assert residual.real.prod() < 0


def test_a1_starts_where_half_a_shear_wave_fits_and_decays_below():
    mode = LambMode("A1", Material(longitudinal_m_per_s=6320, shear_m_per_s=3130), 1.8)
    assert mode.cutoff_hz == pytest.approx(3130 / 3.6e-3, rel=1e-3)
    assert mode.wavenumber_squared(850e3) < 0
    assert np.isnan(mode.group_velocity_m_per_s(850e3))
