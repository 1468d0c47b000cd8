"""When a laser needs an operator, and how `toneburst safe` finds whoever runs a station."""

import os

from ...drivers.links.addresses import canonical_address
from ..host import request_halt
from ..records import Source
from ..station.schema import Station

# Any other driver, a plug-in included, is taken to gate a laser.
_ELECTRICAL_SOURCES = ("afg", "listen")


def needs_arming(station: Station, source: Source) -> bool:
    """Whether a scan that nobody has just asked for must wait for an operator."""
    instruments, safety = station.instruments, station.safety
    if source != "measured" or instruments is None or safety.interlocked_enclosure:
        return False
    return (
        safety.source_fires_laser
        or instruments.source.driver not in _ELECTRICAL_SOURCES
        or "laser" in instruments.stages
    )


def halt_names(station: Station, simulate: bool) -> list[str]:
    """The file and the instruments, so that a copy of the file halts the station too."""
    used = station.instruments.each() if station.instruments and not simulate else ()
    return _names(station.file, [settings.address for _, _, settings in used])


def halt(file: str, addresses: list[str]) -> set[int]:
    """The processes that have been told to measure no more."""
    return {pid for name in _names(file, addresses) for pid in request_halt(name)}


def _names(file: str, addresses: list[str]) -> list[str]:
    return [os.path.realpath(file), *(canonical_address(it) for it in addresses if it)]
