"""Which scans a series is compared with. Only a person's act changes that, and it is recorded."""

from collections.abc import Iterable
from typing import Literal

from ...models.errors import BadInput
from ...models.schema import Schema
from ..records import Scan
from ..store.reader import StoreReader
from ..store.writer import Store, now
from .settings import MonitoringSettings

Action = Literal["set", "extend", "replace"]

PROTECTED_SCANS = (
    "SELECT scan FROM baseline_scans UNION SELECT scan FROM alarms WHERE scan IS NOT NULL"
    " UNION SELECT id FROM scans WHERE alarm"
)
"""A query for the scans that are or were in a baseline, or raised or closed under an alarm."""


class Baseline(Schema):
    id: int
    """Its version, which is unique in the data folder."""
    series: int
    action: Action
    made_at: str
    made_by: str
    note: str
    scans: tuple[int, ...]


def baseline_history(store: StoreReader, series: int | None = None) -> list[Baseline]:
    """Oldest first. Without `series`, those of the whole folder."""
    return _baselines(store, "?1 IS NULL OR series = ?1 ORDER BY id", series)


def current_baseline(store: StoreReader, series: int) -> Baseline | None:
    return next(iter(_baselines(store, "series = ? ORDER BY id DESC LIMIT 1", series)), None)


def baseline_at(store: StoreReader, scan: Scan) -> Baseline | None:
    """The one in force when the scan closed; for a scan from before any, the first."""
    history = baseline_history(store, scan.series)
    earlier = [it for it in history if it.made_at <= (scan.finished_at or now())]
    return next(iter(earlier[::-1] or history), None)


def first_scans(store: StoreReader, series: int, settings: MonitoringSettings) -> dict[int, bool]:
    """A series' first scans, and whether each is fit for its first baseline.

    A live scan that was cut short is not counted. Damage is taken in only if the first scan had it.
    """
    rows = store.rows(
        "SELECT scans.id, json_extract(findings, '$.condition') = 'damaged',"
        " state = 'complete' AND EXISTS (SELECT 1 FROM waveforms WHERE scan = scans.id)"
        " FROM scans JOIN series ON series.id = series WHERE series = ?"
        " AND (state != 'aborted' OR source = 'replayed') ORDER BY scans.id LIMIT ? OFFSET ?",
        *(series, settings.baseline_scans, settings.scans_before_baseline),
    )
    always_damaged = next((damaged for _, damaged, whole in rows if whole), False)
    return {it: bool(whole and (always_damaged or not damaged)) for it, damaged, whole in rows}


def set_first_baseline(store: Store, series: int, settings: MonitoringSettings) -> None:
    """Does what `baseline_scans` asks, once the series has that many."""
    if (count := settings.baseline_scans) and not current_baseline(store, series):
        first = first_scans(store, series, settings)
        if len(first) == count and (fit := [it for it in first if first[it]]):
            note = f"the first {count} scans were to be taken as healthy"
            if settings.scans_before_baseline:
                note += f", after {settings.scans_before_baseline} were passed over"
            if len(fit) < count:
                note += f"; {count - len(fit)} were incomplete or showed damage, and are left out"
            change_baseline(store, "set", fit, "baseline_scans", note, force=True)


def get_baseline(store: StoreReader, baseline_id: int) -> Baseline:
    return _baselines(store, "id = ?", baseline_id)[0]


def change_baseline(
    store: Store,
    action: Action,
    scan_ids: Iterable[int],
    by: str,
    note: str = "",
    force: bool = False,
) -> Baseline:
    """Takes the scans as healthy. `force` admits those that showed damage or a change."""
    scans = [store.scan(scan_id) for scan_id in scan_ids]
    if len({scan.series for scan in scans}) != 1:
        raise BadInput(f"{store.folder}: a baseline is made of scans of one series; choose such")
    series = scans[0].series
    for scan in scans:
        _require_fit(store, scan, force)
    current = current_baseline(store, series)
    if current and action == "set":
        raise BadInput(f"{store.folder}: series {series} has a baseline; extend or replace it")
    if not current and action != "set":
        raise BadInput(f"{store.folder}: series {series} has no baseline to {action}; set one")
    kept = current.scans if current and action == "extend" else ()
    with store.transaction():
        version = store.insert(
            "baselines", series=series, action=action, made_at=now(), made_by=by, note=note
        )
        for scan_id in {*kept, *(scan.id for scan in scans)}:
            store.insert("baseline_scans", baseline=version, scan=scan_id)
        baseline = get_baseline(store, version)
        store.add_event(None, "baseline_changed", **baseline.model_dump(mode="json"))
    return baseline


def _require_fit(store: StoreReader, scan: Scan, force: bool) -> None:
    place = f"{store.folder}, scan {scan.id}"
    if scan.state != "complete" or scan.findings is None:
        raise BadInput(f"{place}: it is {scan.state}; a baseline takes only complete scans")
    if not store.rows("SELECT 1 FROM waveforms WHERE scan = ? LIMIT 1", scan.id):
        raise BadInput(f"{place}: its waveforms are no longer kept; leave it out")
    measures = scan.findings.measures
    changed = measures.get("index", 0) > measures.get("threshold", float("inf"))
    # Under a damage alarm, a scan that could not tell is presumed to have the damage too.
    suspect = scan.findings.condition != "healthy" if scan.alarm else changed
    if not force and (scan.findings.condition == "damaged" or suspect):
        raise BadInput(
            f"{place}: it showed damage or a change, or did not rule out an alarm's, which a "
            "baseline would hide from now on; leave it out, or add --force if you know that the "
            "structure was sound"
        )


def _baselines(store: StoreReader, condition: str, *values: object) -> list[Baseline]:
    members = "SELECT scan FROM baseline_scans WHERE baseline = ? ORDER BY scan"
    return [
        Baseline(**row, scans=tuple(scan for (scan,) in store.rows(members, row["id"])))
        for row in store.rows(f"SELECT * FROM baselines WHERE {condition}", *values)
    ]
