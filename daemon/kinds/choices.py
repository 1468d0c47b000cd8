"""Checks what was typed after `--arch` and `--set`."""

from collections.abc import Mapping
from typing import TypeVar

from pydantic import ValidationError

from ...models.errors import BadInput
from ...models.schema import Schema

_Options = TypeVar("_Options", bound=Schema)
_Design = TypeVar("_Design")


def chosen_architecture(designs: Mapping[str, _Design], name: str | None) -> _Design:
    """The first is the default."""
    name = name or next(iter(designs))
    if name not in designs:
        raise BadInput(f"--arch {name}: this kind has none such; choose from {', '.join(designs)}")
    return designs[name]


def parse_options(schema: type[_Options], typed: Mapping[str, str] | None) -> _Options:
    try:
        return schema.model_validate(typed or {})
    except ValidationError as error:
        problems = [f"{'.'.join(map(str, it['loc']))}: {it['msg']}" for it in error.errors()]
        known = ", ".join(schema.model_fields)
        raise BadInput(f"--set {'; '.join(problems)}; the settings are {known}") from None
