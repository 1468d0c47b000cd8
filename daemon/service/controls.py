"""The operator's say over the queue. Every method runs on the coordinator's thread."""

import time
from contextlib import suppress

from ...models.errors import BadInput
from ..pipeline.hub import Hub
from ..store.database import StoreError
from ..store.writer import Store
from .queue import Run, add_run, change_run, get_run

# For connecting to the instruments. Any longer, and whoever asked may have stopped expecting it.
_STARTING_S = 30.0


class Controls:
    """Pausing and disarming take effect even when the store cannot record them."""

    def __init__(self, store: Store, hub: Hub) -> None:
        self._store, self._hub = store, hub
        self.paused = bool(store.recall("paused"))
        self.armed = False
        self.stops = 0
        """Counts each pausing and disarming."""
        self.cancelled: int | None = None
        """The started run that was last cancelled."""
        self.in_hand: Run | None = None
        self._asked: tuple[int, float] | None = None

    def run_now(self, campaign: str | None) -> Run:
        run = add_run(self._store, campaign)
        if not (self._asked or self.in_hand or self.paused):
            self._asked = run.id, time.monotonic() + _STARTING_S
        return run

    def is_attended(self, run: Run) -> bool:
        """Whether a person has just asked for it, and it has not had to wait since."""
        run_id, until_s = self._asked or (None, 0.0)
        return run.id == run_id and run.scan is None and time.monotonic() < until_s

    def forget_who_asked(self) -> None:
        self._asked = None

    def cancel(self, run_id: int) -> Run:
        run = get_run(self._store, run_id)
        if not run.open or (run.scan and self._store.scan(run.scan).state != "acquiring"):
            raise BadInput(f"run {run_id} has ended, so there is nothing to cancel")
        with self._store.transaction():
            if run.scan:
                self._store.begin_closing(run.scan, "an operator cancelled it")
            run = change_run(self._store, run_id, "cancelled")
        if self.in_hand and self.in_hand.id == run_id:
            self.cancelled = run_id
        return run

    def pause(self, because: str = "an operator asked") -> None:
        self.paused, self._asked = True, None
        self.stops += 1
        with suppress(StoreError), self._store.transaction():
            self._store.remember("paused", True)
            self._store.add_event(None, "paused", because=because)

    def resume(self) -> None:
        with self._store.transaction():
            self._store.remember("paused", False)
            self._store.add_event(None, "resumed")
        self.paused = self._hub.halted = False

    def arm(self, by: str) -> None:
        self._store.add_event(None, "armed", by=by)
        self.armed = True

    def disarm(self, because: str = "an operator asked") -> None:
        was_armed, self.armed = self.armed, False
        self._asked = None
        self.stops += 1
        if was_armed:
            with suppress(StoreError):
                self._store.add_event(None, "disarmed", because=because)

    def halt(self) -> None:
        self.pause("`toneburst safe` was run")
        self.disarm("`toneburst safe` was run")

    def announce_prompt(self, text: str | None) -> None:
        with suppress(StoreError):
            self._store.add_event(None, "prompt", text=text)

    def answer(self, prompt: str) -> None:
        """Naming the prompt keeps a second click from confirming the next one."""
        if prompt != self._hub.prompts.open:
            raise BadInput("that prompt is not open; `toneburst status` shows the one that is")
        self._hub.prompts.answer()
