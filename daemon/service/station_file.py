"""The station that a service runs, and the files beside it."""

import hashlib
import json
import time
from pathlib import Path

from ...models.errors import BadInput
from ..pipeline.campaigns import plan_of
from ..station.loading import load_station
from ..station.schema import Station
from .settings import Destination

_SETTLED_S = 0.3


def read_secret(station: Station, file: Path) -> str:
    file = Path(station.file).parent / file.expanduser()
    try:
        return file.read_text(errors="replace").strip()
    except OSError as error:
        raise BadInput(f"{file}: {error.strerror}; {station.file} names it") from None


def address_of(station: Station, destination: Destination) -> str:
    if destination.url:
        return destination.url.get_secret_value()
    return read_secret(station, Path(str(destination.url_file)))


def fingerprint(station: Station, simulate: bool) -> str:
    settings = station.for_the_record() | {"file": None, "simulate": simulate}
    return hashlib.sha256(json.dumps(settings).encode()).hexdigest()


def check_campaigns(station: Station) -> None:
    station.required_instruments()
    names = [campaign.name for campaign in station.campaigns]
    for campaign in station.campaigns:
        if names.count(campaign.name) > 1:
            raise BadInput(f"{station.file}: two campaigns are named {campaign.name}; rename one")
        plan_of(station, campaign)


class StationWatch:
    def __init__(self, file: Path) -> None:
        self._file = file
        self._taken = self._seen = self._stamp()
        self._seen_s = 0.0

    @property
    def settling(self) -> bool:
        """Whether the last look found a change that may still be being written."""
        return self._seen != self._taken

    def changed(self) -> Station | None:
        """The new station, once the file has stayed the same for a moment."""
        if (stamp := self._stamp()) != self._seen:
            self._seen, self._seen_s = stamp, time.monotonic()
        if not self.settling or time.monotonic() < self._seen_s + _SETTLED_S:
            return None
        self._taken = self._seen
        station = load_station(self._file)
        check_campaigns(station)
        return station

    def _stamp(self) -> tuple[int, ...]:
        try:
            found = self._file.stat()
        except OSError:
            return ()
        return found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns
