"""The sections of a plate's station file."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Literal, Self

import numpy as np
from pydantic import Field, PositiveFloat, model_validator

from ....drivers.simulated.bench import BenchSettings
from ....models.physics.materials import Material
from ....models.schema import Band, Point, Schema
from ....models.specimens.plate_truth import PlateTruth
from ...records import Target
from ...station.schema import AnalysisSettings, Station

STAGES = ("laser", "probe")
# The time to simulate one grows with the seventh power of its width.
_WIDEST_PATCH_THICKNESSES = 60


class Plate(Schema):
    material: Material
    thickness_mm: PositiveFloat
    size_mm: tuple[PositiveFloat, PositiveFloat]
    """Along x and y. The origin is the plate's centre."""


class Line(Schema):
    """Evenly spaced positions, both ends included."""

    from_mm: Point
    to_mm: Point
    positions: int = Field(ge=1, le=1000)

    def points_mm(self) -> list[Point]:
        points = np.linspace(self.from_mm, self.to_mm, self.positions).round(6)
        return [(x, y) for x, y in points.tolist()]


class Sweep(Schema):
    """Every laser position is paired with every probe position."""

    laser: Line
    probe: Line


def paths_of(layout: Sequence[Sweep]) -> dict[str, tuple[Point, Point]]:
    """In scanning order: the probe, which is slow to place, moves least."""
    paths = {}
    lasers = probes = 1
    for sweep in layout:
        spots = list(enumerate(sweep.laser.points_mm(), lasers))
        for receiver, probe_mm in enumerate(sweep.probe.points_mm(), probes):
            for emitter, laser_mm in spots:
                paths[f"E{emitter}-R{receiver}"] = (laser_mm, probe_mm)
            spots.reverse()
        lasers, probes = lasers + sweep.laser.positions, probes + sweep.probe.positions
    return paths


def ends_of(target: Target, paths: dict[str, tuple[Point, Point]]) -> tuple[Point, Point]:
    """As recorded, or else from the layout."""
    ends_mm = (target.tx_mm, target.rx_mm)
    tx_mm, rx_mm = ends_mm if all(ends_mm) else paths.get(target.path, ends_mm)
    if tx_mm is None or rx_mm is None or tx_mm == rx_mm:
        raise ValueError(
            "a plate's path needs its two ends; give tx_x_mm, tx_y_mm, rx_x_mm and rx_y_mm in "
            f"manifest.csv, or name the path as in the layout, such as {next(iter(paths))}"
        )
    return tx_mm, rx_mm


class PlateAnalysisSettings(AnalysisSettings):
    band_hz: Band
    """The band filter's edges, around the A1 cut-off."""
    gate_s: PositiveFloat = 75e-6
    """How much of the A1 wave is used, from its first arrival."""
    thickness_tolerance_percent: PositiveFloat = 2.5
    """A fitted mean thickness further than this from the nominal one is damage."""
    baseline_thickness_tolerance_percent: PositiveFloat = 0.5
    """The same against a baseline. Each temperature that is unknown adds what 20 C would do."""
    least_coverage_percent: float = Field(90, gt=0, le=100)
    """A scan that sees less of the area between its lines cannot be healthy."""


class PlateBenchSettings(BenchSettings):
    plate: PlateTruth = PlateTruth()


class PlateStation(Station):
    kind: Literal["plate"]
    plate: Plate
    layout: tuple[Sweep, ...] = Field(min_length=1)
    """Positions are numbered on through the sweeps: E1, E2, ... and R1, R2, ..."""
    analysis: PlateAnalysisSettings
    simulation: PlateBenchSettings = PlateBenchSettings()

    @cached_property
    def paths(self) -> dict[str, tuple[Point, Point]]:
        return paths_of(self.layout)

    @property
    def lengths_mm(self) -> tuple[float, float]:
        """Of the shortest path and the longest."""
        lengths_mm = [math.dist(*ends_mm) for ends_mm in self.paths.values()]
        return min(lengths_mm), max(lengths_mm)

    def complete(self, recorded: Target) -> Target:
        tx_mm, rx_mm = ends_of(recorded, self.paths)
        # Nothing is faster than the bulk wave: whatever comes sooner is electrical pickup.
        earliest_s = math.dist(tx_mm, rx_mm) / 1000 / self.plate.material.longitudinal_m_per_s
        window_s = (earliest_s, max(self.acquisition.time.end_s, 2 * earliest_s))
        placed = {"tx_mm": tx_mm, "rx_mm": rx_mm, "window_s": window_s, "moving": True}
        return super().complete(recorded).model_copy(update=placed)

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        if self.instruments and set(self.instruments.stages) != set(STAGES):
            raise ValueError("`instruments.stages` must have a `laser` and a `probe`, and no other")
        truth, (width_mm, height_mm) = self.simulation.plate, self.plate.size_mm
        for name, ends_mm in self.paths.items():
            if ends_mm[0] == ends_mm[1]:
                raise ValueError(f"`layout`: path {name} has no length; move its lines apart")
            for x_mm, y_mm in ends_mm:
                if abs(x_mm) > width_mm / 2 or abs(y_mm) > height_mm / 2:
                    raise ValueError(
                        f"`layout`: path {name} ends at ({x_mm:g}, {y_mm:g}) mm, off the plate; "
                        "the origin is the plate's centre"
                    )
                if any(damage.covers((x_mm, y_mm)) for damage in truth.damages):
                    raise ValueError(
                        f"`simulation.plate.damages`: one lies under an end of path {name}; move it"
                    )
        thickness_mm = truth.thickness_mm or self.plate.thickness_mm
        if any(damage.depth_mm >= thickness_mm for damage in truth.damages):
            raise ValueError("`simulation.plate.damages`: `depth_mm` must be under the thickness")
        widest_mm = _WIDEST_PATCH_THICKNESSES * thickness_mm
        if any(2 * it.reach_mm > widest_mm and not it.is_disc for it in truth.damages):
            raise ValueError(
                "`simulation.plate.damages`: one that slopes or is irregular can be at most "
                f"{widest_mm:.0f} mm across in all; make it smaller, or use several"
            )
        return self
