"""What a scan needs of a switch matrix."""

from typing import Protocol

from ..instrument import Instrument


class Switch(Instrument, Protocol):
    def route(self, channels: tuple[int, ...]) -> None:
        """Returns once exactly these relays are closed."""
