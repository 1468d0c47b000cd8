import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from toneburst.models.physics.materials import Material
from toneburst.models.physics.steering import Balance, steered
from toneburst.models.physics.tonebursts import Burst
from toneburst.models.physics.torsion import Pipe
from toneburst.models.signal.filters import band_analytic
from toneburst.models.signal.timebase import TimeBase
from toneburst.models.specimens.pipe import PipeSpecimen
from toneburst.models.specimens.pipe_features import scatterer
from toneburst.models.specimens.pipe_truth import Feature, PipeTruth

PIPE = Pipe(
    material=Material(longitudinal_m_per_s=6320, shear_m_per_s=3130),
    outer_diameter_mm=102,
    wall_mm=1.5,
    attenuation_db_per_m=0.5,
)
BURST = Burst(frequency_hz=128e3, cycles=5, amplitude_v=1)
WAVELENGTH_M = 3130 / 128e3
WAVENUMBER = np.linspace(150, 350, 9) + 0j


def heard(features, drive, time=None):
    truth = PipeTruth(features=features, roughness_percent=0)
    time = time or TimeBase(sample_rate_hz=1e6, samples=3000)
    specimen = PipeSpecimen(PIPE, truth, [128e3], WAVELENGTH_M / 4, 1.0, time, seed=0)
    return specimen.traces([burst.volts for burst in drive])[0]


def envelope_from(volts, distance_m):
    middle = round(2e6 * distance_m / 3130 + 20)
    return np.abs(band_analytic(volts[middle - 80 : middle + 80], 1e6, (30e3, 300e3))).max()


@pytest.mark.parametrize(("phase_rad", "toward_m"), [(np.pi / 2, -1), (-np.pi / 2, 1.6)])
def test_the_wave_goes_from_the_leading_coil_toward_the_lagging_one(phase_rad, toward_m):
    ends = [Feature(label="pipe_end", distance_m=it) for it in (-1, 1.6)]
    volts = heard(ends, [BURST, BURST.model_copy(update={"phase_rad": phase_rad})])
    assert envelope_from(volts, abs(toward_m)) > 10 * envelope_from(volts, 2.6 - abs(toward_m))


def test_echoes_go_round_between_the_ends_and_fade():
    ends = [Feature(label="pipe_end", distance_m=it) for it in (-0.7, 1.0)]
    volts = heard(ends, steered(BURST, "forward", "inverted_delay", 0.25 / 128e3, Balance()))
    for distance_m in (1.0, 1.7, 2.7, 3.4):
        assert envelope_from(volts, distance_m) == pytest.approx(10 ** (-distance_m / 20), rel=0.04)
    assert envelope_from(volts, 2.2) < 1e-3


def test_a_late_record_is_part_of_the_whole_one():
    features, drive = [Feature(label="dent", distance_m=1)], [BURST, BURST]
    late = heard(features, drive, TimeBase(sample_rate_hz=1e6, samples=300, t0_s=500e-6))
    assert late == pytest.approx(heard(features, drive)[500:800], abs=1e-3)


@given(st.sampled_from(["corrosion", "groove", "weld"]), st.floats(1, 90), st.integers(0, 99))
def test_a_change_of_area_conserves_energy(label, percent, seed):
    feature = Feature(label=label, distance_m=1, cross_section_percent=percent, seed=seed)
    it = scatterer(feature, PIPE, WAVENUMBER, WAVELENGTH_M)
    assert np.abs(it.front) ** 2 + np.abs(it.through) ** 2 == pytest.approx(1)
    assert it.back * it.through.conj() == pytest.approx(-it.front.conj() * it.through)
