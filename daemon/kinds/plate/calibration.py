"""Time zero, from when the A0 wave arrives over two distances along one path."""

import math

import numpy as np
from pydantic import Field, PositiveFloat

from ....models.errors import BadInput, ToneburstError
from ....models.physics.lamb import LambMode
from ....models.schema import Band, Floats, Point, Schema
from ....models.signal.filters import band_analytic
from ...records import Step, Target, Waveform
from ..calibrating import Calibration, Measure
from ..choices import parse_options
from .station import STAGES, PlateStation

# In units of A1's cut-off frequency. Here A0 is strong and hardly disperses, and S0 is well ahead.
_BAND = (0.55, 0.95)
_VELOCITY_TOLERANCE = 0.1
_PICKUP_RINGS_S = 20e-6


class _Options(Schema):
    path: str | None = None
    """The path of the layout to use. The default is the first."""
    near_mm: PositiveFloat | None = None
    """The shorter distance. The default is half the path."""
    repeats: int = Field(4, ge=2, le=100)
    """How often each distance is measured."""
    search_s: float = Field(250e-6, gt=0, le=0.01)
    """How much later than it is now set the launch may be."""


def calibrate(station: PlateStation, measure: Measure, options: dict[str, str]) -> Calibration:
    chosen, plate = parse_options(_Options, options), station.plate
    places = _places_mm(station, chosen)
    lengths_mm = np.array([math.dist(*it) for it in places])
    cutoff_hz = plate.material.shear_m_per_s / (2e-3 * plate.thickness_mm)
    band_hz = (_BAND[0] * cutoff_hz, _BAND[1] * cutoff_hz)
    a0 = LambMode("A0", plate.material, plate.thickness_mm)
    expected_m_per_s = float(np.mean(a0.group_velocity_m_per_s(np.linspace(*band_hz))))

    # No launch comes long before its sync, so the search starts there.
    set_s = station.acquisition.trigger.delay_s
    start_s = min(-set_s, 0) - 10e-6
    end_s = chosen.search_s + 1.3e-3 * lengths_mm.max() / expected_m_per_s

    def arrivals(at: list[tuple[Point, Point]]) -> tuple[list[Waveform], Floats]:
        waveforms = measure([_step(station, it, (start_s, end_s), band_hz) for it in at])
        return waveforms, np.array([_peak_s(it, band_hz) for it in waveforms])

    # What comes at one time over both distances is electrical pickup; listen after it.
    _, loudest_s = arrivals(places[:2])
    if np.ptp(loudest_s) < _PICKUP_RINGS_S / 4:
        start_s = min(loudest_s.max() + _PICKUP_RINGS_S, end_s - _PICKUP_RINGS_S)
    waveforms, arrivals_s = arrivals(places)
    if faults := [it.quality.fault for it in waveforms if it.quality.fault]:
        raise ToneburstError(
            f"cannot calibrate: {faults[0]}; check the beam and the probe, or raise --set search_s"
        )
    (s_per_mm, late_s), covariance = np.polyfit(lengths_mm, arrivals_s, 1, cov=True)
    if abs(1e3 * s_per_mm * expected_m_per_s - 1) > _VELOCITY_TOLERANCE:
        raise ToneburstError(
            f"the arrivals are not those of an A0 wave at {expected_m_per_s:.0f} m/s; check "
            "`plate` and the stages' origins and directions, or raise --set search_s"
        )
    error_s = math.sqrt(covariance[1, 1])
    # Within its own error, a change would only add noise to the setting.
    change_s = late_s if abs(late_s) > 2 * error_s else 0
    return Calibration(
        settings={"acquisition.trigger.delay_s": set_s + change_s},
        measures={
            "delay_change_s": late_s,
            "delay_standard_error_s": error_s,
            "velocity_m_per_s": 1e-3 / s_per_mm,
            "expected_velocity_m_per_s": expected_m_per_s,
        },
    )


def _places_mm(station: PlateStation, chosen: _Options) -> list[tuple[Point, Point]]:
    """The probe stays where it is, and the laser spot goes to and fro along the path."""
    first = next(iter(station.paths))
    if (name := chosen.path or first) not in station.paths:
        raise BadInput(f"--set path: {station.file} has no path {name}; name one such as {first}")
    far_mm, probe_mm = station.paths[name]
    length_mm = math.dist(far_mm, probe_mm)
    share = (chosen.near_mm or length_mm / 2) / length_mm
    if share > 0.8:
        raise BadInput(f"--set near_mm: for path {name} give at most {0.8 * length_mm:.0f}")
    x_mm, y_mm = (end + share * (far - end) for far, end in zip(far_mm, probe_mm, strict=True))
    return [(far_mm, probe_mm), ((x_mm, y_mm), probe_mm)] * chosen.repeats


def _step(
    station: PlateStation, ends_mm: tuple[Point, Point], window_s: Point, band_hz: Band
) -> Step:
    acquisition = station.acquisition
    samples = 1000 * math.ceil((window_s[1] - window_s[0]) * acquisition.sample_rate_hz / 1000)
    target = Target(
        path=f"{math.dist(*ends_mm):.0f} mm",
        scope_input=acquisition.scope_input,
        tx_mm=ends_mm[0],
        rx_mm=ends_mm[1],
        band_hz=band_hz,
    )
    return Step(
        targets=(target,),
        time=acquisition.time.model_copy(update={"t0_s": window_s[0], "samples": samples}),
        shots=acquisition.shots,
        positions_mm=dict(zip(STAGES, ends_mm, strict=True)),
    )


def _peak_s(waveform: Waveform, band_hz: Band) -> float:
    """The centre of the strongest packet's energy, which is steadier than its highest sample."""
    time = waveform.time
    energy = np.abs(band_analytic(waveform.volts, time.sample_rate_hz, band_hz)) ** 2
    times_s = time.times_s()
    packet = np.abs(times_s - times_s[energy.argmax()]) < 2 / (band_hz[1] - band_hz[0])
    return float(np.average(times_s[packet], weights=energy[packet] + 1e-30))
