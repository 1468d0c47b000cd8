import numpy as np
import pytest

from toneburst.models.physics.lamb import LambMode
from toneburst.models.physics.materials import Material
from toneburst.models.physics.scattering import hankels, outgoing_wave, round_response
from toneburst.models.signal.filters import band_analytic
from toneburst.models.signal.timebase import TimeBase
from toneburst.models.specimens.plate import PlateSpecimen
from toneburst.models.specimens.plate_patch import Patch
from toneburst.models.specimens.plate_truth import PlateTruth, Thinning

ALUMINIUM = Material(longitudinal_m_per_s=6320, shear_m_per_s=3130)
TIME = TimeBase(sample_rate_hz=20e6, samples=6000, t0_s=-10e-6)


def envelope(band_hz, **truth):
    specimen = PlateSpecimen(ALUMINIUM, 1.8, (500, 500), PlateTruth(**truth), TIME)
    volts = specimen.trace((0, -160), (0, 160), np.random.default_rng(0))
    return np.abs(band_analytic(volts, TIME.sample_rate_hz, band_hz))


@pytest.mark.parametrize(("thickness_mm", "m_per_s"), [(1.8, 2547), (1.75, 2290)])
def test_a1_arrives_at_its_group_velocity(thickness_mm, m_per_s):
    narrow = envelope((940e3, 1020e3), thickness_mm=thickness_mm, edge_reflection=0)
    late = TIME.between(118e-6, 300e-6)
    centre_s = np.average(TIME.times_s()[late], weights=narrow[late] ** 4)
    assert centre_s == pytest.approx(0.32 / m_per_s, rel=0.08)


def test_nothing_outruns_s0_and_the_far_edge_echoes():
    with_edges, without = (envelope((300e3, 700e3), edge_reflection=it) for it in (0.3, 0))
    assert with_edges[TIME.between(0, 48e-6)].max() < 0.01 * with_edges.max()
    echo = TIME.between(150e-6, 170e-6)  # A0 over 500 mm
    assert with_edges[echo].max() > 10 * without[echo].max()


@pytest.mark.parametrize(("depth_mm", "slope"), [(0.05, 0), (0.9, 0), (0.1, 0.5)])
def test_the_integral_equation_and_the_series_agree_on_a_round_patch(depth_mm, slope):
    a1, frequency_hz = LambMode("A1", ALUMINIUM, 1.8), np.linspace(910e3, 1040e3, 9)
    damage = Thinning(x_mm=0, y_mm=0, diameter_mm=24, depth_mm=depth_mm, slope=slope)
    solved = Patch(damage, a1, frequency_hz).transmission((-150, 0), (150, 20))

    k, levels = a1.wavenumber(frequency_hz), np.r_[1, np.linspace(0.975, 0.025, 20)]
    core, *rings = a1.thinned_wavenumber_squared(frequency_hz, depth_mm * levels[:, None])
    response = round_response(k, 12 * (1 - slope), core, [(1.2 * slope, it) for it in rings])
    orders = len(response)
    waves = hankels(k * 150, orders) * hankels(k * np.hypot(150, 20), orders)
    turns = np.cos(np.arange(orders) * (np.pi - np.arctan2(20, 150)))
    series = 1 + turns @ (response * waves) / outgoing_wave(k * np.hypot(300, 20))
    assert np.abs(series - 1).min() > 0.2
    assert np.abs(solved - series).max() < 0.06


def test_an_irregular_outline_keeps_the_stated_area():
    patch = Thinning(x_mm=5, y_mm=0, diameter_mm=40, depth_mm=0.1, slope=0.3, irregularity=0.25)
    x_mm = np.arange(-60, 60, 0.25)
    inside = patch.loss_mm(x_mm, x_mm[:, None]) > 0.05
    assert inside.sum() * 0.25**2 == pytest.approx(np.pi * 20**2, rel=0.01)
    assert np.hypot(x_mm - 5, x_mm[:, None])[inside].max() > 25
