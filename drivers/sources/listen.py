"""A pulser that is set by hand and runs by itself. Only its sync pulse is seen."""

from pydantic import PositiveFloat

from ...models.physics.tonebursts import Burst
from ..instrument import InstrumentSettings


class ListenSettings(InstrumentSettings):
    address: str = ""
    rate_hz: PositiveFloat = 10.0
    """Shots per second, as set on the pulser."""


class ListenOnly:
    Settings = ListenSettings
    identity = "a pulser without remote control"
    opening_shots = 0

    def __init__(self, settings: ListenSettings) -> None:
        self.period_s = 1 / settings.rate_hz

    def load(self, drive: tuple[Burst, ...], quiet_s: float) -> None:
        """Both are set on the pulser."""

    def fire(self, shots: int) -> None:
        """It is firing already."""

    def off(self) -> None:
        """Only its operator can."""

    def close(self) -> None:
        """There is no link."""
