"""Runs scans in the foreground and prints their results."""

import signal
from collections.abc import Callable, Iterable
from contextlib import closing
from functools import partial
from pathlib import Path

from ..pipeline.coordinator import Coordinator
from ..recordings.recording import OnDemand
from ..records import Scan
from ..reports.picture import load_plotting, write_picture
from ..reports.summary import scan_summary
from ..station.schema import Station
from ..store.reader import StoreReader
from .progress import ScanProgress
from .results import print_results

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def run_scans(
    data: Path, as_json: bool, scans: Callable[[Coordinator], Iterable[Scan]], report: bool = False
) -> None:
    progress = ScanProgress()
    with Coordinator(data, progress.show) as coordinator:
        _stop_in_order_on_signals(coordinator)
        coordinator.while_concluding = load_plotting
        with progress.bar:
            scan_ids = [scan.id for scan in scans(coordinator)]
    _conclude(data, scan_ids, as_json, report)


def run_scan_in_service(
    data: Path, as_json: bool, station: Station, simulate: bool, campaign: str | None = None
) -> None:
    from .served import scan_through_service

    progress = ScanProgress()
    with progress.bar:
        scan_id = scan_through_service(data, station, simulate, progress.show, campaign)
    _conclude(data, [scan_id], as_json, report=False)


def _conclude(data: Path, scan_ids: list[int], as_json: bool, report: bool) -> None:
    with closing(StoreReader(data)) as store:
        files = {"picture": write_picture(store, scan_ids[-1])}
        if report:
            from ..reports.history import lines_of_scan
            from ..reports.report import write_report

            files["report"] = write_report(store, lines_of_scan(store, scan_ids[-1]))
        print_results(OnDemand(scan_ids, partial(scan_summary, store)), files, as_json)


def _stop_in_order_on_signals(coordinator: Coordinator) -> None:
    """The first signal ends the scan after the path in hand; a second does not wait."""

    def stop(number: int, _: object) -> None:
        for each in _STOP_SIGNALS:
            signal.signal(each, signal.default_int_handler)
        coordinator.interrupt(f"interrupted by {signal.Signals(number).name}")

    for number in _STOP_SIGNALS:
        if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, stop)
