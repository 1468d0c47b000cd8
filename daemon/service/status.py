"""A data folder's status: what its store says, and what only a running service knows."""

from datetime import datetime
from typing import Literal

from ...models.schema import Schema
from ..monitoring.alarms import Alarm, list_alarms
from ..records import Condition, Indication, Scan, ScanState, Source
from ..store.reader import StoreReader
from .queue import Run, open_runs
from .storage import free_mb

State = Literal[
    "starting", "idle", "scanning", "waiting", "paused", "unresponsive", "stopped", "busy"
]
"""`busy` means that a command holds the folder, or a service that wants its token to say more."""

_WORSENING = ("healthy", "inconclusive", "damaged")
# A rehearsal or a replay in a station's folder must not speak for the real structure.
_LAST_MEASURED_OR_ANY = (
    "SELECT (SELECT max(id) FROM scans WHERE series = series.id) AS scan FROM series"
    " WHERE scan IS NOT NULL ORDER BY source = 'measured' DESC, scan DESC LIMIT 1"
)
_LAST_OF_EACH_SERIES = (
    "SELECT station, (SELECT max(id) FROM scans WHERE series = series.id AND findings IS NOT NULL)"
    " AS scan FROM series WHERE source = ? AND scan IS NOT NULL ORDER BY scan"
)


class CampaignStatus(Schema):
    name: str
    schedule: str
    next_runs: tuple[datetime, ...]
    expected_duration_s: float | None
    """The median of its last five runs; before the first, the time that its shots take."""


class Equipment(Schema):
    faults: dict[str, str] = {}
    instruments: dict[str, str] = {}
    checked_at: datetime | None = None
    """When the instruments last answered. They are not polled between scans."""
    processes: dict[str, int] = {}


class Activity(Schema):
    state: State
    detail: str = ""
    """What it is doing or waiting for."""
    quiet_s: float | None = None
    """How long the scan in hand has stored nothing."""
    station: str | None = None
    kind: str | None = None
    fingerprint: str | None = None
    """Of the settings that its scans are made with."""
    source: Source | None = None
    paused: bool = False
    armed: bool | None = None
    """None if the station needs no arming."""
    prompt: str | None = None
    """What the operator must do before the scan goes on."""
    campaigns: tuple[CampaignStatus, ...] = ()
    equipment: Equipment = Equipment()
    url: str | None = None
    events_address: str | None = None


class ScanBrief(Schema):
    id: int
    series: int
    name: str | None
    campaign: str | None
    source: Source
    state: ScanState
    started_at: str
    finished_at: str | None
    condition: Condition | None
    alarm: bool
    reasons: tuple[str, ...]
    indications: tuple[Indication, ...]
    measures: dict[str, float]

    @classmethod
    def of(cls, scan: Scan) -> "ScanBrief":
        unjudged: dict[str, object] = {
            "condition": None,
            "reasons": (),
            "indications": (),
            "measures": {},
        }
        found = {key: getattr(scan.findings, key, default) for key, default in unjudged.items()}
        return cls(
            **scan.model_dump(exclude={"provenance", "findings", "stopped_because"}),
            **scan.provenance.model_dump(include={"name", "campaign", "source"}),
            **found,
        )


class ScanPage(Schema):
    scans: tuple[ScanBrief, ...]
    next_before: int | None
    """Pass it as `before` for the next page."""


class OpenScan(ScanBrief):
    steps_planned: int
    steps_measured: int
    steps_judged: int


class Status(Activity):
    current_scan: OpenScan | None
    """Also one that was interrupted: `state` says whether it is being measured."""
    last_scan: ScanBrief | None
    """Of any campaign, station or source in the folder."""
    structure: ScanBrief | None
    """The scan that says how this station's structure is: the last of the whole plan from this
    source, or a later one of a part if that is worse. A part alone never makes it healthy."""
    scans: int
    queue: tuple[Run, ...]
    alarm: bool
    """Whether a damage alarm stands."""
    alarms: tuple[Alarm, ...]
    free_mb: float
    last_event: int
    """Events after this one are news."""


def read_status(store: StoreReader, activity: Activity) -> Status:
    with store.snapshot():
        scans = store.latest_scans(2)
        closed = [scan for scan in scans if scan.findings]
        alarms = list_alarms(store)
        known = dict(activity)
        if scans:
            origin = store.scan(store.rows(_LAST_MEASURED_OR_ANY)[0][0]).provenance
            known["station"] = activity.station or origin.station.get("name")
            known["kind"] = activity.kind or origin.station.get("kind")
            known["source"] = activity.source or origin.source
        known["paused"] = activity.paused or (not activity.url and bool(store.recall("paused")))
        return Status(
            **known,
            current_scan=_open(store, scans[0]) if scans and not scans[0].findings else None,
            last_scan=ScanBrief.of(closed[0]) if closed else None,
            structure=_structure(store, known["station"], known["source"]),
            scans=store.rows("SELECT count(*) FROM scans")[0][0],
            queue=tuple(open_runs(store)),
            alarm=any(it.category == "damage" for it in alarms),
            alarms=tuple(alarms),
            free_mb=round(free_mb(store), 1),
            last_event=store.last_event_id(),
        )


def _structure(store: StoreReader, station: str | None, source: Source | None) -> ScanBrief | None:
    whole, parts = None, []
    for name, scan_id in store.rows(_LAST_OF_EACH_SERIES, source):
        if name == station:
            whole = scan_id
        elif name.startswith(f"{station}/"):
            parts.append(scan_id)
    later = [ScanBrief.of(store.scan(it)) for it in parts if it > (whole or 0)]
    candidates = [ScanBrief.of(store.scan(whole))] if whole else []
    candidates += [it for it in later if it.condition != "healthy"]
    return max(candidates, key=lambda it: _WORSENING.index(it.condition), default=None)


def _open(store: StoreReader, scan: Scan) -> OpenScan:
    rows = store.rows("SELECT state, count(*) FROM steps WHERE scan = ? GROUP BY state", scan.id)
    steps = {"planned": 0, "measured": 0, "judged": 0} | dict(map(tuple, rows))
    return OpenScan(
        **dict(ScanBrief.of(scan)),
        steps_planned=sum(steps.values()),
        steps_measured=steps["measured"] + steps["judged"],
        steps_judged=steps["judged"],
    )
