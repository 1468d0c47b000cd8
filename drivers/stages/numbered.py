"""The settings of a controller whose axes are chosen by number."""

from typing import Any, Self

from pydantic import model_validator

from .role import StageSettings


class NumberedAxes(StageSettings):
    """A subclass gives both keys their type and default."""

    axes: tuple[Any, Any]
    lift_axis: Any

    @property
    def numbers(self) -> tuple[Any, ...]:
        """Of X, Y and, if there is one, LIFT."""
        return (*self.axes, self.lift_axis) if self.lift else self.axes

    @model_validator(mode="after")
    def _axes_differ(self) -> Self:
        if len(set(self.numbers)) < len(self.numbers):
            raise ValueError("`axes` and `lift_axis` name one axis twice; give each its own")
        return self
