"""Writes systemd's files for this installation of toneburst and one station."""

import re
import sys
import sysconfig
from importlib import resources
from pathlib import Path

from ...models.errors import BadInput
from ..station.schema import Station

STATE = Path("/var/lib/toneburst")

_TEMPLATE = "toneburst@.service"
_PLACES = {
    _TEMPLATE: "systemd/system",
    "70-toneburst.rules": "udev/rules.d",
    "toneburst.conf": "sysusers.d",
}
# The unit's sandbox shows these as empty.
_HIDDEN = ("/home", "/root", "/run/user", "/tmp", "/var/tmp")


def instance_name(station: Station) -> str:
    return re.sub(r"[^A-Za-z0-9_]+", "-", station.name).strip("-") or "station"


def write_units(station: Station, data: Path, simulate: bool, root: Path) -> list[Path]:
    """`root` is laid out as /etc is."""
    program = _quoted(Path(sysconfig.get_path("scripts")) / "toneburst")
    shipped = resources.files("toneburst.systemd")
    texts = {
        root / place / name: (shipped / name).read_text().replace("/usr/bin/env toneburst", program)
        for name, place in _PLACES.items()
    }
    drop_in = root / _PLACES[_TEMPLATE] / f"toneburst@{instance_name(station)}.service.d"
    _refuse_a_namesake(drop_in / "station.conf", station)
    texts[drop_in / "station.conf"] = _drop_in(program, station, data.resolve(), simulate)
    try:
        for file, text in texts.items():
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(text)
    except OSError as error:
        raise BadInput(f"{error.filename}: {error.strerror}; use sudo, or another --out") from None
    return list(texts)


def _refuse_a_namesake(drop_in: Path, station: Station) -> None:
    """It would stop being watched, and its baselines and alarms would pass to this station."""
    if drop_in.exists() and _argument(Path(station.file).resolve()) not in drop_in.read_text():
        raise BadInput(
            f"{drop_in} runs another station file; give {station.file} a `name` of its own or, "
            "if it is the same station, delete that file"
        )


def _drop_in(program: str, station: Station, data: Path, simulate: bool) -> str:
    file = Path(station.file).resolve()
    # The package's folders lie outside the prefix if it is installed as editable.
    needed = [Path(sys.prefix), Path(sys.base_prefix), Path(__file__).parents[2], file.parent]
    needed += [station.analysis.model] if station.analysis.model else []
    settings = station.service
    addresses = [it.url_file for it in (*settings.alerts, settings.fleet) if it]
    secrets = [(file.parent / it).resolve() for it in (settings.token_file, *addresses) if it]
    needed += [it for it in secrets if not it.is_relative_to(file.parent)]
    hidden = [it for it in dict.fromkeys(needed) if any(map(it.is_relative_to, _HIDDEN))]
    arguments = _argument(file) + (" --simulate" if simulate else "")
    lines = [
        "[Unit]",
        f"RequiresMountsFor={_quoted(data)}",
        "",
        "[Service]",
        "ExecStart=",
        f"ExecStart={program} serve {arguments} --data {_argument(data)}",
        "ExecStopPost=",
        f"ExecStopPost=-{program} safe {arguments}",
        *(f"BindReadOnlyPaths={_quoted(it)}" for it in hidden),
        *([] if data == STATE / instance_name(station) else [f"BindPaths={_quoted(data)}"]),
    ]
    return "\n".join(lines) + "\n"


def _argument(path: Path) -> str:
    return _quoted(path).replace("$", "$$")


def _quoted(path: Path) -> str:
    if not str(path).isprintable() or set(str(path)) & set("\"'\\:"):
        raise BadInput(f"{path}: systemd cannot take quotes, colons or backslashes; rename it")
    return f'"{str(path).replace("%", "%%")}"'
