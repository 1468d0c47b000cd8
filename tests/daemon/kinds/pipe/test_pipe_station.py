from functools import partial

import numpy as np
import pytest
from pipe_scans import SOUND, pipe, shoot
from pydantic import ValidationError

from toneburst.daemon import kinds
from toneburst.daemon.acquisition.measuring import Measurer
from toneburst.daemon.acquisition.rig import Rig
from toneburst.daemon.kinds.pipe.calibration import calibrate, with_settings
from toneburst.models.errors import BadInput, ToneburstError
from toneburst.models.signal.filters import band_analytic


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"electronics__coil_limit_v": 99}, "coil_limit_v`; lower .* to 1.98"),
        ({"electronics__amplifier_gain": 80}, "amplifier_limit_v"),
        ({"electronics__load_ohm": 20}, "amplifier_limit_a"),
        ({"electronics__protection_limit_v": 50}, "protection_limit_v"),
        ({"electronics__protection_clamp_v": 30}, "scope_limit_v"),
        ({"electronics": None}, "`electronics` is missing"),
        ({"pipe__wall_mm": 9}, r"T\(0,2\) starts at 173889 Hz"),
        ({"transducer__spacing_mm": 12}, "cannot steer 128000 Hz"),
        ({"transducer__scope_inputs": [1, 1]}, "its own input"),
        ({"analysis__band_hz": [10e3, 20e3]}, "must hold 128000 Hz"),
        ({"known_features": [*SOUND, {"label": "weld", "distance_m": -3}]}, "beyond the end"),
    ],
)
def test_an_unsafe_or_impossible_station_is_refused(change, message):
    with pytest.raises(ValidationError, match=message):
        pipe(**change)


def test_a_shot_waits_for_the_last_ones_echoes_to_fall_by_60_db():
    step = kinds.plan_for(pipe()).next_steps(0, ())[0]
    assert step.quiet_s * 3130 * 0.3 == pytest.approx(60)
    assert step.shots == 50


def test_a_time_origin_meant_for_recordings_is_refused_for_a_scan():
    with pytest.raises(BadInput, match="time_zero"):
        kinds.plan_for(pipe(analysis__time_zero="burst_centre"))


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(("drive", "least_db"), [("carrier_shift", 20), ("inverted_delay", 34)])
def test_the_uploaded_samples_send_the_wave_one_way(opened, bench_for, drive, least_db, sign):
    truth = {
        "features": [{"label": "pipe_end", "distance_m": sign}],
        "roughness_percent": 0,
        "spacing_error_percent": 2,
    }
    station = pipe(
        excitation__drive=drive,
        acquisition__samples=1000,
        simulation__pipe=truth,
        simulation__noise_v=0.003,
    )
    measurer = Measurer(opened(Rig(bench_for(station).instruments)), station.acquisition)
    forward_v, backward_v = (
        np.abs(band_analytic(measurer.measure(step)[0].volts[400:900], 1e6, (30e3, 300e3))).max()
        for step in kinds.plan_for(station).next_steps(0, ())
    )
    assert sign * 20 * np.log10(forward_v / backward_v) > least_db


@pytest.mark.parametrize("drive", ["inverted_delay", "carrier_shift"])
def test_calibration_finds_the_mismatch_the_spacing_and_the_velocity(drive):
    truth = {
        "features": SOUND,
        "temperature_c": 140,
        "spacing_error_percent": 8,
        "transmit": {"gain": 0.8, "delay_s": 2e-7},
        "receive": {"gain": 1.15, "delay_s": -1e-7},
        "delay_s": 4e-6,
        "coupling": 0.5,
    }
    station = pipe(simulation__pipe=truth, excitation__drive=drive)
    tuned = calibrate(station, partial(shoot, station), {})
    after = with_settings(station, tuned.settings)
    coils = after.transducer
    assert after.pipe.material.shear_m_per_s == pytest.approx(3130 * 0.97, rel=1e-3)
    assert coils.spacing_mm == pytest.approx(6.113 * 1.08, rel=0.015)
    assert (coils.transmit.gain, coils.receive.gain) == pytest.approx((0.8, 1.15), rel=0.02)
    assert (coils.transmit.delay_s, coils.receive.delay_s) == pytest.approx((2e-7, -1e-7), abs=3e-8)
    assert coils.delay_s == pytest.approx(4e-6, abs=5e-7)
    assert tuned.measures["front_to_back_after_db"] > (38 if drive == "inverted_delay" else 20)


def test_calibration_needs_a_declared_echo_and_both_coils():
    with pytest.raises(BadInput, match="known_features"):
        calibrate(pipe(known_features=[]), shoot, {})
    for fault in {"simulation__pipe__coupling": 0}, {"simulation__pipe__dead_coils": [1]}:
        station = pipe(**fault)
        with pytest.raises(ToneburstError, match="check"):
            calibrate(station, partial(shoot, station), {})
