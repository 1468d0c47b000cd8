"""What acquisition is waiting for the operator to do."""

from collections.abc import Callable

from .messages import Answer, Failed

_NO_OPERATOR = Failed(
    cause="failure", explanation="a manual stage needs an operator, and there is none to ask"
)


class Prompts:
    def __init__(self, wake: Callable[[], None]) -> None:
        self._wake = wake
        self.open: str | None = None
        self.reply: Answer | Failed | None = None
        """To the open prompt, until it is passed on."""
        self.on_change: Callable[[str | None], None] = lambda _: self.answer(done=False)
        """Must not block."""

    def answer(self, done: bool = True) -> None:
        """Confirms the open prompt, or says that nobody will. Safe from any thread."""
        if self.open:
            self.reply = Answer() if done else _NO_OPERATOR
            self._wake()

    def show(self, question: str | None) -> None:
        if question != self.open:
            self.open, self.reply = question, None
            self.on_change(question)
