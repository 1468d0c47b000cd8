"""Moves one stage at an operator's word."""

from ...drivers.stages.role import PositionLost
from ..pipeline.messages import Jog, Jogged
from .motion import Motion


def jog(motion: Motion, job: Jog) -> Jogged:
    if job.home:
        motion.get_clear(job.stage, home=True)
    now = _whereabouts(motion, job.stage)
    if not (job.to_mm or job.by_mm or job.lower):
        return now
    if not (from_mm := job.to_mm or now.specimen_mm):
        refusal = f"the {job.stage} stage does not know where it is; home it, or give a position"
        return now.model_copy(update={"refusal": refusal})
    by_mm = job.by_mm or (0.0, 0.0)
    target = {job.stage: (from_mm[0] + by_mm[0], from_mm[1] + by_mm[1])}
    try:
        motion.check_reach(target)
    except ValueError as error:
        return now.model_copy(update={"refusal": str(error)})
    motion.move(target, job.lower)
    return _whereabouts(motion, job.stage)


def _whereabouts(motion: Motion, name: str) -> Jogged:
    positioner = motion.stages[name]
    try:
        axes_mm = tuple(positioner.stage.position_mm())
    except PositionLost:
        return Jogged(specimen_mm=None, axes_mm=None)
    return Jogged(specimen_mm=positioner.settings.specimen_mm(axes_mm), axes_mm=axes_mm)
