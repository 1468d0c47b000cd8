import numpy as np
import pytest

from toneburst.models.physics.laminate import Laminate
from toneburst.models.physics.tonebursts import toneburst
from toneburst.models.signal.filters import band_analytic
from toneburst.models.signal.timebase import TimeBase
from toneburst.models.specimens.composite import CompositeSpecimen
from toneburst.models.specimens.composite_truth import CompositeTruth, Delamination

LAMINATE = Laminate(thickness_mm=2, size_mm=(1000, 1000))
PLACES_MM = {"centre": (500, 500), "east": (900, 500), "north": (500, 900)}
TIME = TimeBase(sample_rate_hz=2e6, samples=2000)


def plate(**truth):
    truth = CompositeTruth(**{"edge_reflection": 0, "s0_share": 0, "speed": 1} | truth)
    return CompositeSpecimen(LAMINATE, PLACES_MM, truth, TIME, (10e3, 120e3))


def travel_s(plate, transfer):
    volts = plate.volts(transfer, toneburst(plate.drive_times_s(), 40e3, 5))
    return abs(band_analytic(volts, 2e6, (20e3, 60e3))).argmax() / 2e6 - 2.5 / 40e3


def speed_m_per_s(to, **truth):
    specimen = plate(**truth)
    return 0.4 / travel_s(specimen, specimen.healthy([("centre", to)])[0])


def test_a0_travels_as_on_the_published_plate():
    assert speed_m_per_s("east", anisotropy=0) == pytest.approx(1284, rel=0.02)


def test_waves_are_faster_along_the_fibres_and_in_the_cold():
    along = {"anisotropy": 0.15, "fibre_angle_deg": 0}
    assert speed_m_per_s("east", **along) > 1.02 * speed_m_per_s("north", **along)
    assert speed_m_per_s("east", temperature_c=0) > 1.02 * speed_m_per_s("east", temperature_c=40)


def test_an_echo_comes_by_way_of_the_damage():
    specimen, damage = plate(anisotropy=0), Delamination(x_mm=700, y_mm=650, diameter_mm=4)
    echo = specimen.scattered([("centre", "east")], damage)[0]
    assert travel_s(specimen, echo) == pytest.approx(0.5 / 1284, rel=0.03)


def test_a_slow_patch_on_the_path_delays_the_wave():
    specimen, pair = plate(anisotropy=0), [("centre", "east")]
    damage = Delamination(x_mm=700, y_mm=500, slowing=0.1)
    passed = 1 + specimen.scattered(pair, damage) / specimen.healthy(pair)
    assert (np.angle(passed[0, specimen.frequency_hz > 30e3]) < 0).all()
