"""Prints closed scans."""

import itertools
import json
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import click

from ..reports import quantities
from .progress import console

Summary = dict[str, Any]

_STYLES = {"healthy": "bold green", "inconclusive": "bold yellow", "damaged": "bold red"}
_MOST_PATHS_LISTED = 12
_NOT_FIGURES = {"temperature_c", "confidence", "frequency_hz"}


def print_results(
    summaries: Sequence[Summary], files: Mapping[str, Path | None], as_json: bool
) -> None:
    """Of a run of scans with the same outcome, only the last is shown in full.

    No summary is kept, since a history can have millions of paths.
    """
    if as_json:
        _stream_json(summaries, files)
        return
    for _, alike in itertools.groupby(summaries, lambda it: (it["condition"], it["alarm"])):
        scans = []
        for last in alike:
            scans.append(last["scan"])
        if earlier := scans[:-1]:
            names = dict.fromkeys((earlier[0], earlier[-1]))
            _print_outcome(f"Scan{'s' * (len(names) - 1)} {' to '.join(names)}", last)
        _print_outcome(f"Scan {last['scan']}", last)
        _print_details(last, list_paths=len(summaries) == 1)
    for name, file in files.items():
        if file:
            console().print(f"{name.capitalize()}: {file}")


def _stream_json(summaries: Sequence[Summary], files: Mapping[str, Path | None]) -> None:
    named = {name: it and str(it) for name, it in files.items()}
    opening, _, closing = json.dumps({"scans": []} | named).partition("[]")
    click.echo(f"{opening}[", nl=False)
    for number, summary in enumerate(summaries):
        click.echo(", " * bool(number) + json.dumps(summary, allow_nan=False), nl=False)
    click.echo(f"]{closing}")


def _print_outcome(title: str, summary: Summary) -> None:
    console().print(
        f"{title} ({summary['source']}): {summary['condition']}" + ", ALARM" * summary["alarm"],
        style=_STYLES[summary["condition"]],
    )


def _print_details(summary: Summary, list_paths: bool) -> None:
    paths = summary["paths"]
    labels = Counter(path["label"] for path in paths).most_common()
    lines = [
        *summary["reasons"],
        "paths: " + ", ".join(f"{count} {label}" for label, count in labels),
        _figures(summary),
    ]
    for number, found in enumerate(summary["indications"], 1):
        details = _joined(found.get("label"), _figures(found), found.get("note"))
        lines.append(f"indication {number}: {details}")
    for path in paths if list_paths and len(paths) <= _MOST_PATHS_LISTED else ():
        lines.append(f"path {path['path']}: {_joined(path['label'], _figures(path))}")
    for line in filter(None, lines):
        console().print(f"  {line[0].upper()}{line[1:]}")


def _figures(values: Summary) -> str:
    numbers = {
        key: it for key, it in values.items() if isinstance(it, float) and key not in _NOT_FIGURES
    }
    return _joined(*(f"{title.lower()} {text}" for title, text in quantities.figures(numbers)))


def _joined(*parts: str | None) -> str:
    return ", ".join(filter(None, parts))
