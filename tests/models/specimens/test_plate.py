import numpy as np
import pytest

from toneburst.models.physics.materials import Material
from toneburst.models.signal.filters import band_analytic
from toneburst.models.signal.timebase import TimeBase
from toneburst.models.specimens.plate import PlateSpecimen
from toneburst.models.specimens.plate_truth import PlateTruth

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
