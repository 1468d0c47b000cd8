"""A probe that the operator places. The rig does the asking."""

import math
from collections.abc import Sequence
from typing import ClassVar

from pydantic import PositiveFloat

from ...models.schema import Point
from ..links.serial import SerialLink
from .role import Axis, StageSettings

_ANYWHERE = Axis((-math.inf, math.inf), 0.0, math.inf, math.inf, 0.0)


class ManualSettings(StageSettings):
    by_hand: ClassVar[bool] = True

    address: str = ""
    """Optional: a serial display at 9600 baud. It gets each position as a line, and echoes it."""
    origin_mm: Point = (0.0, 0.0)
    """Not needed: the operator is given specimen coordinates."""
    lift: None = None
    """The operator does the lifting."""
    patience_s: PositiveFloat = 3600.0
    """How long the operator may take before the scan ends."""


class ManualStage:
    Settings = ManualSettings
    identity = "an operator"
    axes = (_ANYWHERE, _ANYWHERE)

    def __init__(self, settings: ManualSettings) -> None:
        self._settings = settings
        self._at_mm = list(settings.origin_mm)
        self._display = SerialLink(settings, 9600) if settings.address else None

    def start_homing(self, axes: Sequence[int]) -> None:
        """A hand needs none."""

    def start_move(self, targets_mm: dict[int, float]) -> None:
        for axis, target_mm in targets_mm.items():
            self._at_mm[axis] = target_mm
        if self._display:
            line = "({:.3f}, {:.3f})".format(*self._settings.specimen_mm(self._at_mm))
            self._display.write(line + "\n")
            self._display.read_matching("\n", lambda echo: echo.strip() == line)

    def moving(self) -> bool:
        return False

    def position_mm(self) -> list[float]:
        return self._at_mm

    def stop(self) -> None:
        """Nothing is driven."""

    def close(self) -> None:
        if self._display:
            self._display.close()
