"""Prints docs/station.md from the station file's schema: `make docs`."""

import json
import types
import typing
from collections.abc import Iterator
from pathlib import Path

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from toneburst.models.schema import Schema

# Reading docstrings is slow, so the product leaves it off. It must be on before the schemas load.
Schema.model_config["use_attribute_docstrings"] = True

from toneburst.daemon import kinds  # noqa: E402
from toneburst.daemon.station.loading import load_station, template  # noqa: E402
from toneburst.daemon.station.schema import Station  # noqa: E402
from toneburst.drivers import registry  # noqa: E402
from toneburst.drivers.instrument import InstrumentSettings  # noqa: E402

_INTRODUCTION = """\
# The station file

One YAML file describes a station. `toneburst init` writes a commented one, and `toneburst check`
validates it. Units are in the key names, and an unknown key is an error. `[]` marks a list's items.

This page is generated from the schema by `make docs`.
"""
_WORDS = {float: "number", int: "integer", str: "text", bool: "true or false", Path: "file"}
_MOST_CHOICES = 8


def sections(annotation: object, marker: str = "") -> Iterator[tuple[str, type[BaseModel]]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield marker, annotation
    listed = "[]" if typing.get_origin(annotation) is tuple else marker
    for argument in typing.get_args(annotation):
        yield from sections(argument, listed)


def kind_of(annotation: object) -> str:
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if origin is typing.Annotated:
        return kind_of(arguments[0])
    if origin is typing.Literal:
        many = len(arguments) > _MOST_CHOICES
        return "name" if many else ", ".join(f"`{it}`" for it in arguments)
    if origin in (typing.Union, types.UnionType):
        return " or ".join(dict.fromkeys(kind_of(it) for it in arguments if it is not type(None)))
    if origin is tuple:
        if arguments[-1] is ...:
            return f"list of {kind_of(arguments[0])}"
        return f"[{'; '.join(map(kind_of, arguments))}]"
    return _WORDS.get(
        annotation, "mapping" if origin is dict or any(sections(annotation)) else "text"
    )


def default_of(field: FieldInfo) -> str:
    if field.is_required():
        return "required"
    if isinstance(field.default, BaseModel) or field.default in (None, (), {}, ""):
        return ""
    value = field.default
    return f"`{value:g}`" if isinstance(value, float) else f"`{json.dumps(value, default=repr)}`"


def rows(model: type[BaseModel], prefix: str = "") -> Iterator[str]:
    for name, field in model.model_fields.items():
        inner = dict(sections(field.annotation))
        meaning = " ".join((field.description or "").split()).replace("|", r"\|")
        if (meaning or not inner) and prefix + name != "file":
            cells = (f"`{prefix}{name}`", kind_of(field.annotation), default_of(field), meaning)
            yield f"| {' | '.join(cells)} |"
        for marker, section in inner.items():
            if not issubclass(section, InstrumentSettings):
                yield from rows(section, f"{prefix}{name}{marker}.")


def table(title: str, lines: list[str], note: str = "") -> str:
    heading = "| Key | Value | Default | Meaning |\n|---|---|---|---|"
    return "\n".join([f"## {title}\n", *([f"{note}\n"] if note else []), heading, *lines, ""])


def page() -> str:
    common = list(rows(Station))
    parts = [_INTRODUCTION, table("Every station", common)]
    for kind in kinds.TEMPLATES:
        own = [row for row in rows(type(load_station(template(kind)))) if row not in common]
        parts.append(table(f"`kind: {kind}`", own))
    for role in ("scope", "source", "stage", "switch", "thermometer"):
        drivers = {
            it: list(rows(registry.driver_class(role, it).Settings))
            for it in registry.driver_names(role)
        }
        first, *others = drivers.values()
        shared = [row for row in first if all(row in it for it in others)]
        choices = ", ".join(f"`{name}`" for name in drivers)
        parts.append(table(f"Every {role}", shared, f"`driver` is one of {choices}."))
        for name, its_rows in drivers.items():
            if own := [row for row in its_rows if row not in shared]:
                parts.append(table(f"A {role} with `driver: {name}`", own))
    return "\n".join(parts)


if __name__ == "__main__":
    print(page(), end="")
