"""What a scan needs of whatever launches the wave."""

from typing import Protocol

from ...models.physics.tonebursts import Burst
from ..instrument import Instrument


class Source(Instrument, Protocol):
    period_s: float
    """The time from one shot to the next."""
    opening_shots: int
    """How many shots after `fire` may be weak, and so are taken in addition."""

    def load(self, drive: tuple[Burst, ...], quiet_s: float) -> None:
        """Sets what each channel plays, and the least time between shots. Fires nothing."""

    def fire(self, shots: int) -> None:
        """Lets at least this many shots go. The scope is already armed."""

    def off(self) -> None:
        """Returns only once the instrument has confirmed that it is off."""
