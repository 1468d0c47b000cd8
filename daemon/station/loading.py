"""Reads a station file, and says where in it anything is wrong."""

import difflib
from collections.abc import Sequence
from importlib import resources
from pathlib import Path
from typing import Any

import yaml
from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from ...models.errors import BadInput
from .. import kinds
from .schema import Station


def template(kind: str) -> Path:
    return Path(str(resources.files("toneburst.config") / f"{kind}.yaml"))


def load_station(file: Path) -> Station:
    root, values = _parse(file)
    kind = values.get("kind")
    if kind not in kinds.TEMPLATES:
        raise BadInput(
            f"{file}, line {_line(root, ['kind'])}: set `kind` to one of: "
            + ", ".join(kinds.TEMPLATES)
        )
    try:
        station = kinds.station_from({**values, "file": str(file)})
    except ValidationError as error:
        problems = [
            f"{file}, line {_line(root, problem['loc'])}: {_explain(problem)}"
            for problem in error.errors()
        ]
        raise BadInput("\n".join(problems)) from None
    model = station.analysis.model
    return station.with_model(model and file.parent / model.expanduser())


def _parse(file: Path) -> tuple[yaml.Node, dict[str, Any]]:
    try:
        loader = yaml.SafeLoader(file.read_bytes())
        root = loader.get_single_node()
        if not isinstance(root, yaml.MappingNode):
            raise BadInput(f"{file}: not a station file; `toneburst init` writes one to start from")
        _refuse_repeated_keys(file, root)
        return root, loader.construct_document(root)
    except OSError as error:
        raise BadInput(
            f"{file}: {error.strerror}; `toneburst init` writes a station file"
        ) from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise BadInput(
            f"{file}, line {line}: {error.problem}; check brackets and quotes, and indent with "
            "spaces"
        ) from None
    except yaml.YAMLError:
        raise BadInput(f"{file}: not readable as text; save it as UTF-8") from None


def _refuse_repeated_keys(file: Path, node: yaml.Node) -> None:
    """YAML would keep the last in silence."""
    if isinstance(node, yaml.MappingNode):
        seen = set()
        for key, value in node.value:
            if str(key.value) in seen:
                line = key.start_mark.line + 1
                raise BadInput(f"{file}, line {line}: `{key.value}` is given twice; remove one")
            seen.add(str(key.value))
            _refuse_repeated_keys(file, value)


def _line(node: yaml.Node, place: Sequence[str | int]) -> int:
    """The line of the deepest part of `place` that the file has."""
    mark = node.start_mark
    for part in place:
        if isinstance(node, yaml.MappingNode):
            found = [(key, value) for key, value in node.value if key.value == part]
        elif isinstance(node, yaml.SequenceNode) and isinstance(part, int):
            found = [(item, item) for item in node.value[part : part + 1]]
        else:
            break
        if found:
            mark, node = found[0][0].start_mark, found[0][1]
    return int(mark.line) + 1


def _explain(problem: ErrorDetails) -> str:
    place = ".".join(map(str, problem["loc"]))
    if problem["type"] == "missing":
        return f"`{place}` is missing; add it"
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
