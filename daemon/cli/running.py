"""Runs scans in the foreground and prints their results."""

import signal
from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from ..pipeline.coordinator import Coordinator
from ..records import Scan
from ..reports.picture import write_picture
from ..reports.summary import scan_summary
from .options import print_json
from .progress import ScanProgress, console

_STYLES = {"healthy": "bold green", "inconclusive": "bold yellow", "damaged": "bold red"}
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_MOST_PATHS_LISTED = 12


def run_scans(data: Path, as_json: bool, scans: Callable[[Coordinator], Iterable[Scan]]) -> None:
    progress = ScanProgress()
    with Coordinator(data, progress.show) as coordinator:
        _stop_in_order_on_signals(coordinator)
        with progress.bar:
            summaries = [scan_summary(coordinator.store, scan.id) for scan in scans(coordinator)]
        picture = write_picture(coordinator.store, summaries[-1]["id"])
    if as_json:
        print_json({"scans": summaries, "picture": picture and str(picture)})
        return
    for summary in summaries:
        _print_summary(summary, list_paths=len(summaries) == 1)
    if picture:
        console().print(f"Picture: {picture}")


def _stop_in_order_on_signals(coordinator: Coordinator) -> None:
    """The first signal ends the scan after the path in hand; a second does not wait."""

    def stop(number: int, _: object) -> None:
        for each in _STOP_SIGNALS:
            signal.signal(each, signal.default_int_handler)
        coordinator.interrupt(f"interrupted by {signal.Signals(number).name}")

    for number in _STOP_SIGNALS:
        if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, stop)


def _print_summary(summary: dict[str, Any], list_paths: bool) -> None:
    out, paths = console(), summary["paths"]
    labels = Counter(path["label"] for path in paths)
    out.print(
        f"Scan {summary['scan']} ({summary['source']}): {summary['condition']}"
        + (", ALARM" if summary["alarm"] else ""),
        style=_STYLES[summary["condition"]],
    )
    out.print("  Paths: " + ", ".join(f"{n} {label}" for label, n in labels.most_common()))
    for reason in summary["reasons"]:
        out.print(f"  {reason[0].upper()}{reason[1:]}")
    if figures := _figures(summary):
        out.print(f"  {figures}")
    for indication in summary["indications"]:
        out.print(f"  Indication: {indication.get('label', '')} {_figures(indication)}")
    for path in paths if list_paths and len(paths) <= _MOST_PATHS_LISTED else ():
        out.print(f"  {path['path']}: {path['label']}, {_figures(path)}")


def _figures(values: dict[str, Any]) -> str:
    return ", ".join(f"{key} {it:.4g}" for key, it in values.items() if isinstance(it, float))
