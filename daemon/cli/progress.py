"""Progress on standard error: bars in a terminal, occasional lines elsewhere."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from rich.console import Console
from rich.progress import (
    BarColumn,
    MofNCompleteColumn,
    Progress,
    TextColumn,
    TimeRemainingColumn,
)
from rich.progress import track as rich_track

from ..records import Event, Verdict


def console(stderr: bool = False) -> Console:
    """Names typed by users are printed as they are, never as markup."""
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, soft_wrap=True)


def track(items: Sequence[Any], description: str) -> Iterable[Any]:
    return rich_track(items, description, console=console(stderr=True))


class ScanProgress:
    """Shows verdicts as they come. A run of paths with the same verdict is named once."""

    def __init__(self) -> None:
        errors = console(stderr=True)
        self.bar = Progress(
            TextColumn("{task.description}", markup=False),
            BarColumn(),
            MofNCompleteColumn(),
            TimeRemainingColumn(),
            TextColumn("{task.fields[labels]}", markup=False),
            console=errors,
            transient=True,
            disable=not errors.is_terminal,
        )
        self._task = self.bar.add_task("Starting", total=None, labels="")
        self._labels: Counter[str] = Counter()
        self._last: tuple[str, str | None] | None = None

    def show(self, event: Event) -> None:
        if event.type == "scan_started":
            self._labels.clear()
            title = f"Scan {event.data['name'] or event.scan} ({event.data['source']})"
            self.bar.reset(self._task, description=title, labels="")
        elif event.type == "steps_planned":
            self.bar.update(self._task, total=event.data["total"])
        elif event.type == "step_measured":
            self.bar.advance(self._task)
        elif event.type == "paths_judged":
            for fields in event.data["verdicts"]:
                self._show_verdict(Verdict(**fields))
            counts = ", ".join(f"{count} {label}" for label, count in self._labels.most_common())
            self.bar.update(self._task, labels=counts)

    def _show_verdict(self, verdict: Verdict) -> None:
        self._labels[verdict.label] += 1
        if self._last != (verdict.label, verdict.reason):
            self._last = (verdict.label, verdict.reason)
            detail = verdict.reason or f"confidence {verdict.confidence:.0%}"
            self.bar.console.print(
                f"  path {verdict.path} onward: {verdict.label} ({detail})",
                style=("green", "yellow", "bold red")[verdict.severity],
            )
