"""Tektronix DPO5000/7000, MSO 4/5/6 and MDO3000/DPO4000 oscilloscopes."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np

from ...models.errors import BadInput
from ..instrument import InstrumentError, wait_until
from ..links import readback
from ..links.visa import VisaLink
from .role import Capture, Frames
from .tektronix_families import DPO, FAMILIES, Family, family_of
from .tektronix_setup import Setup, TektronixSettings
from .tektronix_transfer import Transfer

# ARMED is not among them: the scope is then still filling its memory, and ignores triggers.
_READY = ("1", "REA", "TRIG")


class TektronixScope:
    Settings = TektronixSettings

    def __init__(self, settings: TektronixSettings) -> None:
        self._settings = settings
        self._link = VisaLink(settings)
        self.identity = self._link.identity
        try:
            self._family = self._choose_family()
        except BadInput:
            self.close()
            raise
        self._averaging = settings.averaging or (
            "fastframe" if self._family.fastframe else "single"
        )
        self._setup = Setup(self._link, self._family, settings)
        self._capture: Capture | None = None
        self._transfer: Transfer | None = None
        self._shots: dict[int, list[Frames]] = {}
        self._means: dict[int, list[tuple[Frames, int]]] = {}
        self._per_sequence = 1
        self._finished = False
        """The last sequence stays in the scope until it is fetched."""

    def configure(self, capture: Capture) -> None:
        if capture == self._capture:
            return
        with self._forgetting_on_failure():
            if self._capture is None:
                self._take_over(capture)
            self._setup.basics(capture)
            self._setup.horizontal(capture.time)
            self._setup.vertical(capture)
        if self._transfer is None or self._transfer.wanted != capture.time:
            self._transfer = Transfer(self._link, self._family, capture.time, self._setup.rate_hz)
        self._capture = capture

    def arm(self) -> None:
        self._arm(self._run)

    def start_arming(self) -> None:
        self._arm(self._start)

    def triggered(self) -> bool:
        with self._forgetting_on_failure():
            running, taken = self._progress(self._per_sequence)
        return taken > 0 or not running

    def _arm(self, start: Callable[[], object]) -> None:
        capture, _ = self._configured
        self._shots = {number: [] for number in capture.range_v}
        self._means = {number: [] for number in capture.range_v}
        with self._forgetting_on_failure():
            self._finished = False
            self._per_sequence = self._setup.frames(
                capture.frames if self._averaging == "fastframe" else 1
            )
            start()

    def wait(self, timeout_s: float) -> None:
        capture, _ = self._configured
        to_average = capture.frames - capture.opening if self._averaging == "scope" else 0
        # Up to three shots are no more work one by one.
        singles = capture.opening + 1 if to_average > 3 else capture.frames
        with self._forgetting_on_failure():
            for _ in range(self._per_sequence, singles, self._per_sequence):
                self._keep_shots(timeout_s)
                self._run()
            if singles < capture.frames:
                self._keep_shots(timeout_s)
                self._keep_means(to_average, timeout_s)
                self._setup.frames(1)
                self._run()
            self._finish(self._per_sequence, timeout_s)
        self._finished = True

    def fetch(self, scope_input: int) -> Frames:
        capture, transfer = self._configured
        if not self._finished:
            raise InstrumentError(f"{self._link.address}: the last acquisition did not finish")
        with self._forgetting_on_failure():
            shots = [*self._shots[scope_input], transfer.fetch(scope_input, self._per_sequence)]
            if means := self._means[scope_input]:
                return _with_mean(self._joined([*shots, *(it for it, _ in means)]), means)
            return self._joined(shots, capture.frames)

    def close(self) -> None:
        self._link.close()

    @property
    def _configured(self) -> tuple[Capture, Transfer]:
        if self._capture is None or self._transfer is None:
            raise InstrumentError(f"{self._link.address}: the scope must be configured first")
        return self._capture, self._transfer

    def _choose_family(self) -> Family:
        settings = self._settings
        family = FAMILIES[settings.family] if settings.family else family_of(self.identity)
        if family is None:
            raise BadInput(
                f"{settings.address} is {self.identity!r}, which is not a known Tektronix scope; "
                f"check the address, or set `family` to one of: {', '.join(FAMILIES)}"
            )
        if settings.averaging == "fastframe" and not family.fastframe:
            raise BadInput(
                f"{settings.address} has no FastFrame; set `averaging` to single or scope"
            )
        return family

    def _take_over(self, capture: Capture) -> None:
        # *RST would leave the first two alone, and the last user may have changed them.
        running = ":HEAD OFF;:VERB ON;*CLS;:ACQ:STATE?;STATE STOP"
        if self._link.query_numbers(running) == [1] and self._family is DPO:
            # Straight from free-running, FastFrame can take too few frames.
            self._setup.basics(capture)
            self._setup.frames(1)
            self._run()
            self._link.write(":TRIG FORC")
            self._finish(1, self._settings.timeout_s)

    def _start(self) -> bool:
        """Starts a sequence, and says whether a trigger will already be accepted."""
        watched = self._setup.watched()
        *replies, ready, running = self._link.query_fields(
            f"{readback.queries(watched)};:ACQ:STATE RUN;{self._states}"
        )
        readback.confirm(self._link, watched, replies)
        return _past_arming(ready, running)

    def _run(self) -> None:
        if not self._start():
            wait_until(
                lambda: _past_arming(*self._link.query_fields(self._states)),
                self._settings.timeout_s,
                f"{self._link.address}: the scope did not become ready",
            )

    @property
    def _states(self) -> str:
        return f":{self._family.ready};:ACQ:STATE?"

    def _progress(self, triggers: int) -> list[float]:
        """Whether it is running, and how many triggers it has taken."""
        counter = "NUMFRAMESACQ?" if triggers > 1 else "NUMAC?"
        return self._link.query_numbers(f":ACQ:STATE?;{counter}")

    def _finish(self, triggers: int, timeout_s: float) -> int:
        """Polls, since *OPC? would block the link. Returns how many triggers the sequence took."""
        states = [1.0, 0.0]

        def stopped() -> bool:
            states[:] = self._progress(triggers)
            return states[0] == 0

        wait_until(
            stopped,
            timeout_s,
            f"{self._link.address}: no trigger; check the sync cable and acquisition.trigger",
        )
        # Stopped by hand, a scope also reads as done, and would serve an old record.
        if states[1] < triggers:
            raise InstrumentError(
                f"{self._link.address}: the scope stopped after {states[1]:.0f} of {triggers} shots"
            )
        return int(states[1])

    def _keep_shots(self, timeout_s: float) -> None:
        self._finish(self._per_sequence, timeout_s)
        for number, kept in self._shots.items():
            kept.append(self._configured[1].fetch(number, self._per_sequence))

    def _keep_means(self, shots: int, timeout_s: float) -> None:
        """A scope may round or cap the count, so its averages are gathered until they suffice."""
        self._setup.average(shots)
        while shots > 0:
            self._run()
            taken = self._finish(1, timeout_s)
            for number, kept in self._means.items():
                kept.append((self._configured[1].fetch(number, 1), taken))
            shots -= taken

    def _joined(self, parts: list[Frames], count: int | None = None) -> Frames:
        first = parts[0]
        if len(parts) == 1:
            return first
        if any(
            (it.rails_v, it.time.samples) != (first.rails_v, first.time.samples) for it in parts
        ):
            raise InstrumentError(f"{self._link.address}: a setting changed between two shots")
        late_s = [it.time.t0_s - first.time.t0_s + it.each_late_s for it in parts]
        volts = np.concatenate([it.volts for it in parts])
        return Frames(volts[:count], first.time, first.rails_v, np.concatenate(late_s)[:count])

    @contextmanager
    def _forgetting_on_failure(self) -> Iterator[None]:
        try:
            yield
        except BaseException:
            self._capture = self._transfer = None
            self._setup.forget()
            raise


def _past_arming(ready: str, running: str) -> bool:
    # A free-running source can finish the sequence before the scope is seen to be ready.
    return ready.startswith(_READY) or running == "0"


def _with_mean(frames: Frames, means: list[tuple[Frames, int]]) -> Frames:
    """Puts one frame in the place of the last few, which are the scope's averages."""
    counts, first = [count for _, count in means], -len(means)
    volts, late_s = (
        np.concatenate([rows[:first], [np.average(rows[first:], 0, counts)]], dtype=rows.dtype)
        for rows in (frames.volts, frames.each_late_s)
    )
    return Frames(volts, frames.time, frames.rails_v, late_s, sum(counts))
