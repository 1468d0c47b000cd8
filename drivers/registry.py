"""From the name of a driver in a station file to its class."""

from pkgutil import resolve_name
from typing import Any

from .instrument import InstrumentSettings

_DRIVERS = {
    "scope": {"tektronix": "scopes.tektronix:TektronixScope"},
    "source": {
        "afg": "sources.afg:AfgGenerator",
        "sc10": "sources.sc10:Sc10Shutter",
        "listen": "sources.listen:ListenOnly",
    },
    "stage": {"zaber": "stages.zaber:ZaberStage"},
    "switch": {"scpi": "switches.scpi:ScpiSwitch"},
}


def driver_class(role: str, name: object) -> Any:
    known = _DRIVERS[role]
    if not isinstance(name, str) or name not in known:
        raise ValueError(f"set `driver` to one of: {', '.join(sorted(known))}")
    return resolve_name(f"{__package__}.{known[name]}")


def connect(role: str, settings: InstrumentSettings) -> Any:
    return driver_class(role, settings.driver)(settings)
