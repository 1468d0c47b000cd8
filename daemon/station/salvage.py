"""Finds the source in a station file that may be wrong in any other way."""

import re
import textwrap
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from ...drivers.instrument import InstrumentSettings
from ...drivers.registry import driver_class
from ...models.errors import BadInput
from .loading import load_station

# A `source:` line, and the lines after it that are blank, comments or indented further.
_SECTION = re.compile(r"^( *)source:.*\n(?:(?:\1 +.*| *(?:#.*)?)\n)*", re.MULTILINE | re.IGNORECASE)


def salvage_source(file: Path) -> InstrumentSettings:
    with suppress(Exception):  # whatever stops the station from loading must not stop this
        return load_station(file).required_instruments().source
    try:
        values = _source_values(file.read_text(errors="replace") + "\n")
    except OSError as error:
        raise BadInput(f"{file}: {error.strerror}") from None
    values = {str(key).lower(): it for key, it in values.items()}
    values["driver"] = str(values.get("driver")).lower()
    try:
        settings: type[InstrumentSettings] = driver_class("source", values["driver"]).Settings
        try:
            return settings.model_validate(values)
        except ValidationError as error:
            wrong = {problem["loc"][0] for problem in error.errors() if problem["loc"]}
            return settings.model_validate({k: v for k, v in values.items() if k not in wrong})
    except ValueError:
        raise BadInput(
            f"{file}: give instruments.source a known `driver` and an `address`"
        ) from None


def _source_values(text: str) -> dict[str, Any]:
    unreadable = (yaml.YAMLError, ValueError, LookupError, TypeError, AttributeError)
    with suppress(*unreadable):
        return dict(yaml.safe_load(text)["instruments"]["source"])
    for section in _SECTION.finditer(text):
        with suppress(*unreadable):
            (values,) = yaml.safe_load(textwrap.dedent(section[0])).values()
            if "driver" in map(str.lower, values):
                return dict(values)
    return {}
