"""Stands in for a station file when a recording is replayed without one."""

from typing import Literal

from ...station.schema import Station


class GenericStation(Station):
    kind: Literal["generic"] = "generic"
