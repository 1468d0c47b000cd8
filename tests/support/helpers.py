import json
import subprocess
import sys
from pathlib import Path

import yaml

from toneburst.daemon import kinds
from toneburst.daemon.station.loading import template

ROOT = Path(__file__).parents[2]
SHARED_DATA = ROOT.parent / "shared" / "data"
TONEBURST = str(Path(sys.executable).with_name("toneburst"))


def run(*arguments, status=0, cwd=None):
    done = subprocess.run(
        [TONEBURST, *map(str, arguments)], capture_output=True, text=True, cwd=cwd, timeout=600
    )
    assert done.returncode == status, done.stderr
    assert "Traceback" not in done.stderr
    return done


def run_json(*arguments):
    return json.loads(run(*arguments, "--json").stdout)


def station_values(kind="plate", **changes):
    """A shipped station file's values. `a__b=1` sets key b of section a."""
    values = yaml.safe_load(template(kind).read_text())
    for place, value in changes.items():
        *sections, key = place.split("__")
        section = values
        for name in sections:
            section = section[int(name)] if name.isdigit() else section.setdefault(name, {})
        section[key] = value
    return values


def small_plate(positions=5, **changes):
    """The shipped plate with fewer paths: twice `positions` squared."""
    lines = [f"layout__{sweep}__{end}" for sweep in (0, 1) for end in ("laser", "probe")]
    return station_values(**{f"{line}__positions": positions for line in lines}, **changes)


def station_of(values):
    return kinds.station_from({"file": "station.yaml", **values})


def write_station(folder, values):
    file = folder / "station.yaml"
    file.write_text(yaml.safe_dump(values))
    return file


def connected_to(bench, station):
    """The station with the addresses of a bench that is already running."""
    return station.model_copy(update={"instruments": bench.instruments})
