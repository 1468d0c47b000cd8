"""From the name of a driver in a station file to its class and its simulator.

Other packages add theirs under the entry-point groups `toneburst.<role>` and
`toneburst.<role>.simulator`.
"""

from functools import cache
from importlib.metadata import EntryPoint, entry_points
from pkgutil import resolve_name
from typing import Any

from .instrument import InstrumentSettings

# Each driver's class, and the module in `simulated` whose `simulate` stands in for its instrument.
_BUILT_IN = {
    "scope": {"tektronix": ("scopes.tektronix:TektronixScope", "tektronix")},
    "source": {
        "afg": ("sources.afg:AfgGenerator", "afg"),
        "sc10": ("sources.sc10:Sc10Shutter", "sc10"),
        "listen": ("sources.listen:ListenOnly", "listen"),
    },
    "stage": {
        "zaber": ("stages.zaber:ZaberStage", "zaber"),
        "esp300": ("stages.esp300:Esp300Stage", "esp300"),
        "grbl": ("stages.grbl:GrblStage", "grbl"),
        "manual": ("stages.manual:ManualStage", "manual"),
    },
    "switch": {"scpi": ("switches.scpi:ScpiSwitch", "switch")},
    "thermometer": {"scpi": ("sensors.scpi:ScpiThermometer", "thermometer")},
}


def driver_names(role: str) -> list[str]:
    return sorted({*_BUILT_IN[role], *_plug_ins(role)})


def driver_class(role: str, name: object) -> Any:
    if isinstance(name, str) and name in _BUILT_IN[role]:
        return resolve_name(f"{__package__}.{_BUILT_IN[role][name][0]}")
    if not isinstance(name, str) or name not in _plug_ins(role):
        raise ValueError(f"set `driver` to one of: {', '.join(driver_names(role))}")
    plug_in = _plug_ins(role)[name]
    try:
        return plug_in.load()
    except (ImportError, AttributeError) as error:
        raise ValueError(f"cannot load {plug_in.value}: {error}; install it again") from error


def simulator_for(role: str, name: str) -> Any:
    """A function of the bench, the instrument's name and its settings, or None if there is none.

    It returns a Device, or None for an instrument that has no link.
    """
    if name in _BUILT_IN[role]:
        return resolve_name(f"{__package__}.simulated.{_BUILT_IN[role][name][1]}:simulate")
    plug_in = _plug_ins(f"{role}.simulator").get(name)
    return plug_in and plug_in.load()


def connect(role: str, settings: InstrumentSettings) -> Any:
    return driver_class(role, settings.driver)(settings)


@cache
def _plug_ins(group: str) -> dict[str, EntryPoint]:
    return {it.name: it for it in entry_points(group=f"toneburst.{group}")}
