"""One step for each direction and frequency, heard on both coils."""

from ....models.errors import BadInput
from ....models.physics.steering import SIGNS, Direction
from ...records import Step, Target
from ..fixed_plan import FixedPlan
from .station import PipeStation

_QUIET_DB = 60


class PipePlan(FixedPlan):
    def __init__(self, station: PipeStation) -> None:
        if station.analysis.time_zero != "burst_start":
            raise BadInput(
                f"{station.file}: `analysis.time_zero` is for recordings; remove it to scan"
            )
        if station.instruments and station.instruments.source.driver in ("sc10", "listen"):
            raise BadInput(
                f"{station.file}: steering needs a two-channel generator; set "
                "`instruments.source.driver` to afg"
            )
        frequencies_hz = station.excitation.frequencies_hz
        super().__init__([_step(station, way, hz) for hz in frequencies_hz for way in SIGNS])


def _step(station: PipeStation, direction: Direction, frequency_hz: float) -> Step:
    pipe, time = station.pipe, station.acquisition.time
    fading_s = _QUIET_DB / pipe.attenuation_db_per_m / pipe.material.shear_m_per_s
    return Step(
        targets=tuple(
            station.complete(
                Target(path=direction, channel=f"CH{n}", scope_input=n, frequency_hz=frequency_hz)
            )
            for n in station.transducer.scope_inputs
        ),
        time=time,
        shots=station.acquisition.shots,
        drive=station.probe(frequency_hz).drives[direction],
        quiet_s=max(station.excitation.quiet_s or fading_s, time.end_s),
    )
