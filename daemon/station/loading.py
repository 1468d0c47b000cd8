"""Reads a station file, and says where in it anything is wrong."""

import difflib
import re
from collections.abc import Sequence
from importlib import resources
from pathlib import Path

import yaml
from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from ...models.errors import BadInput
from .. import kinds
from ..recordings.cells import is_number, plain_number
from . import yaml_text
from .schema import Station

_MOST_PROBLEMS = 20
_TEXT = "tag:yaml.org,2002:str"


def template(kind: str) -> Path:
    return Path(str(resources.files("toneburst.config") / f"{kind}.yaml"))


def load_station(file: Path) -> Station:
    root = yaml_text.parse(file)
    _tidy(root)
    while True:
        values = yaml_text.values_of(file, root)
        if values.get("kind") not in kinds.TEMPLATES:
            raise BadInput(
                f"{file}, line {_line(root, ['kind'])}: set `kind` to one of: "
                + ", ".join(kinds.TEMPLATES)
            )
        try:
            station = kinds.station_from({**values, "file": str(file)})
            break
        except ValidationError as error:
            problems = error.errors()
        mended = [it for it in problems if _mend(root, it)]
        if not mended:
            raise BadInput(
                "\n".join(
                    f"{file}, line {_line(root, it['loc'])}: {_explain(it)}"
                    for it in problems[:_MOST_PROBLEMS]
                )
            )
    model = station.analysis.model
    try:
        return station.with_model(
            model and file.parent / Path(str(model).replace("\\", "/")).expanduser()
        )
    except (ValueError, RuntimeError, OSError) as error:
        line = _line(root, ["analysis", "model"])
        raise BadInput(f"{file}, line {line}: {error}; check the model's name") from None


def _tidy(root: yaml.MappingNode) -> None:
    """Sees to what must be right before the file's schema is known."""
    for node, _ in yaml_text.walk(root):
        for key, value in node.value if isinstance(node, yaml.MappingNode) else ():
            name = str(key.value).lower()
            if name == "stages" and isinstance(value, yaml.MappingNode):
                for stage, _ in value.value:
                    stage.value = (
                        stage.value.lower() if isinstance(stage.value, str) else stage.value
                    )
            elif name in ("kind", "driver", "name"):
                key.value = name
                if isinstance(value, yaml.ScalarNode) and not value.tag.endswith("null"):
                    value.value = value.value if name == "name" else value.value.lower()
                    value.tag = _TEXT


def _mend(root: yaml.Node, problem: ErrorDetails) -> bool:
    """Puts right a letter case or a decimal comma, where the schema leaves one reading."""
    key, node = _find(root, problem["loc"])
    typed = problem["input"]
    if problem["type"] == "extra_forbidden" and key.value == problem["loc"][-1]:
        node, typed = key, key.value
        right = re.sub(r"[ -]", "_", typed.lower())
    elif not isinstance(typed, str) or node.value != typed:
        return False
    elif problem["type"] in ("literal_error", "enum"):
        if typed.isdecimal() and node.tag == _TEXT:
            node.tag = "tag:yaml.org,2002:int"
            return True
        choices = re.findall(r"'([^']*)'", str(problem["ctx"]["expected"]))
        right = next((it for it in choices if it.lower() == typed.lower()), typed)
    elif problem["type"] in ("float_parsing", "int_parsing"):
        try:
            right = plain_number(typed, None)
        except ValueError as error:
            problem["msg"] = str(error)
            problem["type"] = "value_error"
            return False
        right = right if is_number(right) else typed
    else:
        return False
    node.value = right
    return bool(right != typed)


def _find(node: yaml.Node, place: Sequence[str | int]) -> tuple[yaml.Node, yaml.Node]:
    """The key and the value of the deepest part of `place` that the file has."""
    key = node
    for part in place:
        if isinstance(node, yaml.MappingNode):
            found = [pair for pair in node.value if pair[0].value == str(part)]
        elif isinstance(node, yaml.SequenceNode) and isinstance(part, int):
            found = [(item, item) for item in node.value[part : part + 1]]
        else:
            break
        if found:
            key, node = found[0]
    return key, node


def _line(root: yaml.Node, place: Sequence[str | int]) -> int:
    return int(_find(root, place)[0].start_mark.line) + 1


def _explain(problem: ErrorDetails) -> str:
    place = ".".join(map(str, problem["loc"]))
    if problem["type"] == "missing":
        return f"`{place}` is missing; add it"
    if problem["type"] == "invalid_key" or (
        place.rpartition(".")[2].isdigit() and problem["type"] == "extra_forbidden"
    ):
        return f"`{place}` is not a setting; between braces, write decimal points, not commas"
    if problem["type"] == "too_long" and isinstance(problem["input"], list):
        return f"`{place}`: {problem['msg']}; between brackets, write decimal points, not commas"
    if problem["type"] == "extra_forbidden":
        similar = difflib.get_close_matches(str(problem["loc"][-1]), _known_keys(BaseModel), n=1)
        return f"`{place}` is not a setting here; " + (
            f"did you mean `{similar[0]}`?" if similar else "remove it"
        )
    message = problem["msg"].removeprefix("Value error, ").replace("Input should", "it should")
    if problem["type"] != "value_error" and not isinstance(problem["input"], dict | list):
        message += f", not {problem['input']!r}"
    return f"`{place}`: {message}" if place else message


def _known_keys(model: type[BaseModel]) -> set[str]:
    return {key for it in model.__subclasses__() for key in {*it.model_fields, *_known_keys(it)}}
