"""Whoever watches over acquisition, and can reach the operator."""

from typing import Protocol

from ...models.errors import ToneburstError


class Supervisor(Protocol):
    def expect(self, silence_s: float | None) -> None:
        """Gives the longest that may now pass before the next news. None is the usual time."""

    def ask(self, question: str, timeout_s: float) -> None:
        """Returns once the operator has confirmed."""

    def raise_if_cancelled(self) -> None: ...


class Unsupervised:
    def expect(self, silence_s: float | None) -> None:
        """Nobody is counting."""

    def ask(self, question: str, timeout_s: float) -> None:
        raise ToneburstError(f"there is no operator to ask: {question}")

    def raise_if_cancelled(self) -> None:
        """Nobody can cancel."""
