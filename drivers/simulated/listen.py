"""A pulser that runs by itself and has no link."""

from typing import Any

from .bench import Bench


def simulate(bench: Bench, name: str, settings: Any) -> None:
    bench.period_s = 1 / settings.rate_hz
