"""Every path of the layout, one step each."""

from ...records import Step, Target
from ..fixed_plan import FixedPlan
from .station import STAGES, PlateStation


class PlatePlan(FixedPlan):
    def __init__(self, station: PlateStation) -> None:
        acquisition = station.acquisition
        number = acquisition.scope_input
        steps = [
            Step(
                targets=(
                    station.complete(Target(path=name, channel=f"CH{number}", scope_input=number)),
                ),
                time=acquisition.time,
                shots=acquisition.shots,
                positions_mm=dict(zip(STAGES, ends_mm, strict=True)),
            )
            for name, ends_mm in station.paths.items()
        ]
        super().__init__(steps)
