"""Turns a name that carries its unit, such as `thickness_mm`, into words for a reader."""

from collections.abc import Iterable, Mapping
from typing import Any

from ..monitoring import blind_stretches

BLIND = "blind_"
"""Begins the name of each end of a stretch that a scan does not cover."""

# Longer endings come before those that they end in.
_UNITS = {
    "_percent_per_year": "%/year",
    "_percent_per_scan": "%/scan",
    "_m_per_s": "m/s",
    "_db_per_m": "dB/m",
    "_percent": "%",
    "_mm2": "mm²",
    "_khz": "kHz",
    "_rad": "rad",
    "_hz": "Hz",
    "_mm": "mm",
    "_us": "µs",
    "_db": "dB",
    "_m": "m",
    "_s": "s",
    "_v": "V",
    "_c": "°C",
}
_TITLES = {
    "x": "x",
    "y": "y",
    "index": "Damage index",
    "rapid": "RAPID",
    "cross_section": "Cross-section",
    "plate_coverage": "Coverage of the whole plate",
    "detectable": "Smallest detectable size",
    "layout_judged": "Share of the layout judged",
}


def title_and_unit(name: str) -> tuple[str, str]:
    ending = next((ending for ending in _UNITS if name.endswith(ending)), "")
    stem = name.removesuffix(ending)
    return _TITLES.get(stem, stem.replace("_", " ").capitalize()), _UNITS.get(ending, "")


def heading(name: str) -> str:
    title, unit = title_and_unit(name)
    return f"{title} ({unit})" if unit else title


def value_text(name: str, value: object) -> str:
    if value is None:
        return ""
    if not isinstance(value, float):
        return str(value).replace("_", " ") if name == "label" else str(value)
    if name == "confidence":
        # Rounding up to 100 % would claim a certainty that no model has.
        return f"{min(value, 0.99):.0%}".replace("%", " %")
    unit = title_and_unit(name)[1]
    if name in ("x_mm", "y_mm", "diameter_mm") or unit in ("%", "dB"):
        return f"{value:z.1f}"
    if unit == "m":
        return f"{value:z.3f}"
    return f"{value:.0f}" if abs(value) >= 1000 else f"{value:.4g}"


def figures(measures: Mapping[str, float]) -> list[tuple[str, str]]:
    """Each as its title, and its value with the unit. Blind stretches are one figure."""
    shown = [
        (title_and_unit(name)[0], _with_unit(name, value))
        for name, value in measures.items()
        if not name.startswith(BLIND)
    ]
    stretches = [
        f"{value_text(name, start)} to {_with_unit(name, end)}"
        for unit, name in (("m", "distance_m"), ("us", "time_us"))
        for start, end in blind_stretches.from_measures(measures, unit)
    ]
    return [*shown, ("Not covered", ", ".join(stretches))] if stretches else shown


def table(rows: Iterable[Mapping[str, object]]) -> dict[str, Any]:
    """Headings and cells for every key that any row has."""
    rows = list(rows)
    names = sorted(dict.fromkeys(name for row in rows for name in row), key="note".__eq__)
    return {
        "headings": [heading(name) for name in names],
        "rows": [[value_text(name, row.get(name)) for name in names] for row in rows],
    }


def _with_unit(name: str, value: float) -> str:
    return f"{value_text(name, value)} {title_and_unit(name)[1]}".strip()
