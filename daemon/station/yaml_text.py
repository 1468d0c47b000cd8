"""YAML as people type it, within limits."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from ...models.errors import BadInput

_MOST_BYTES, _MOST_VALUES, _DEEPEST = 1_000_000, 100_000, 30


class _Loader(yaml.SafeLoader):
    """YAML 1.1 reads 010 as 8, 02:30 as 150 and `no` as false. Here they stay as typed."""

    yaml_implicit_resolvers: dict[Any, Any] = {}


for _tag, _pattern in {
    "null": "~|null|",
    "bool": "true|false",
    "int": r"[-+]?(0|[1-9][0-9_]{0,30})",
    "float": r"[-+]?([0-9][0-9_]*\.[0-9]*|\.[0-9]+)(e[-+][0-9]+)?",
    "merge": "<<",
}.items():
    _Loader.add_implicit_resolver(
        f"tag:yaml.org,2002:{_tag}", re.compile(f"(?i)({_pattern})$"), None
    )


def parse(file: Path) -> yaml.MappingNode:
    try:
        with file.open("rb") as opened:
            data = opened.read(_MOST_BYTES + 1)
        if len(data) > _MOST_BYTES:
            raise BadInput(f"{file}: is over 1 MB, so it is no station file; check the name")
        root = yaml.compose(data, _Loader)
        if not isinstance(root, yaml.MappingNode):
            raise BadInput(f"{file}: not a station file; `toneburst init` writes one to start from")
        _require_few_values(file, root)
    except OSError as error:
        raise BadInput(
            f"{file}: {error.strerror}; `toneburst init` writes a station file"
        ) from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise BadInput(f"{file}, line {line}: {error.problem}; {_remedy(error)}") from None
    except (yaml.YAMLError, ValueError, OverflowError):
        raise BadInput(f"{file}: not readable as text; save it as UTF-8") from None
    except RecursionError:
        raise BadInput(f"{file}: is nested too deeply; check its brackets") from None
    return root


def _remedy(error: yaml.MarkedYAMLError) -> str:
    if "escape" in str(error.problem):
        return "write a Windows path without the double quotes"
    if "\N{NO-BREAK SPACE}" in (getattr(error.problem_mark, "buffer", None) or ""):
        return "the file has no-break spaces, as pasted from a web page; type those spaces again"
    return "check brackets and quotes, put a space after each colon, and indent with spaces"


def values_of(file: Path, root: yaml.MappingNode) -> dict[str, Any]:
    _refuse_repeated_keys(file, root)
    try:
        values: dict[str, Any] = dict(_Loader("").construct_document(root))
    except (yaml.YAMLError, ValueError, LookupError, AttributeError, TypeError) as error:
        mark = getattr(error, "problem_mark", None) or root.start_mark
        problem = getattr(error, "problem", error)
        raise BadInput(f"{file}, line {mark.line + 1}: {problem}; write plain values") from None
    return values


def walk(node: yaml.Node) -> Iterator[tuple[yaml.Node, int]]:
    """Every node with its depth, as often as aliases repeat it."""
    waiting = [(node, 0)]
    while waiting:
        node, depth = waiting.pop()
        yield node, depth
        if isinstance(node, yaml.MappingNode):
            waiting += [(it, depth + 1) for pair in node.value for it in pair]
        elif isinstance(node, yaml.SequenceNode):
            waiting += [(it, depth + 1) for it in node.value]


def _require_few_values(file: Path, root: yaml.Node) -> None:
    count = 0
    for node, depth in walk(root):
        count += 1 + len(node.value) // 100
        if count > _MOST_VALUES or depth > _DEEPEST:
            raise BadInput(
                f"{file}, line {node.start_mark.line + 1}: unfolds into over {_MOST_VALUES:,} "
                f"values or {_DEEPEST} levels; write it without aliases of aliases"
            )


def _refuse_repeated_keys(file: Path, root: yaml.Node) -> None:
    """YAML would keep the last in silence."""
    for node, _ in walk(root):
        seen = set()
        for key, _ in node.value if isinstance(node, yaml.MappingNode) else ():
            if str(key.value) in seen:
                line = key.start_mark.line + 1
                raise BadInput(f"{file}, line {line}: `{key.value}` is given twice; remove one")
            seen.add(str(key.value))
