"""The acquisition process's jobs."""

from collections.abc import Iterator

from ...models.errors import BadInput
from ..pipeline.messages import Connect, Connected, Measure, Measured, Message, RigSetup
from .measuring import Measurer
from .rig import Rig


class AcquisitionWorker:
    def __init__(self) -> None:
        self._open: tuple[str, Rig, Measurer] | None = None

    def work(self, job: Connect | Measure) -> Iterator[Message]:
        try:
            rig, measurer = self._connect(job.setup)
            if isinstance(job, Measure):
                for number, step in job.steps.items():
                    yield Measured(step=number, waveforms=measurer.measure(step))
                return
            for place, positions_mm in (
                job.positions_mm | {k: v.positions_mm for k, v in job.steps.items()}
            ).items():
                try:
                    rig.check_reach(positions_mm)
                except ValueError as error:
                    raise BadInput(f"{place}: {error}") from None
            yield Connected(identities=rig.identities, shot_period_s=rig.source.period_s)
        except Exception:
            # After a failure no link can be trusted to be in step.
            self.close()
            raise

    def close(self) -> None:
        opened, self._open = self._open, None
        if opened:
            opened[1].close()

    def _connect(self, setup_json: str) -> tuple[Rig, Measurer]:
        if self._open is None or self._open[0] != setup_json:
            self.close()
            setup = RigSetup.model_validate_json(setup_json)
            rig = Rig(setup.instruments)
            self._open = setup_json, rig, Measurer(rig, setup.acquisition)
        return self._open[1:]
