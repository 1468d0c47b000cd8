"""A plate's paths by verdict, its loss of wall, and where the scan is blind."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.patches import Circle
from matplotlib.ticker import MaxNLocator

from ....models.diagnosis.plate.coverage import COVERED
from ...records import UNKNOWN, Map
from ...store.reader import StoreReader
from .station import PlateStation

# From Okabe and Ito's palette, which suits colour-blind readers.
_LINES = {"pristine": ("#56b4e9", 0.3), UNKNOWN: ("#555555", 0.5), "damaged": ("#d55e00", 0.5)}
_BLIND = "#cccccc"


def draw(figure: Figure, station: PlateStation, store: StoreReader, scan_id: int) -> None:
    scan, maps = store.scan(scan_id), store.maps(scan_id)
    # Fixed places: working them out takes as long as drawing.
    figure.set_layout_engine("none")
    margins = {"left": 0.065, "right": 0.985, "bottom": 0.25, "top": 0.88, "wspace": 0.06}
    paths, loss, coverage = figure.subplots(1, 3, sharex=True, sharey=True, gridspec_kw=margins)
    ends_mm = {it.path: np.array([it.tx_mm, it.rx_mm]) for it in store.targets(scan_id)}
    verdicts = store.worst_verdicts(scan_id)
    for label, (colour, width) in _LINES.items():
        if lines := [ends_mm[verdict.path] for verdict in verdicts if verdict.label == label]:
            legend = f"{label} ({len(lines)})"
            paths.add_collection(LineCollection(lines, colors=colour, lw=width, label=legend))

    seen = maps["coverage_paths"]
    blind = seen.values < COVERED
    _show(loss, seen, np.where(blind[..., None], to_rgba(_BLIND), 0.0))
    if wall := maps.get("wall_loss_mm"):
        deepest_mm = max(float(wall.values.max()), 0.02 * station.plate.thickness_mm)
        # A loss that was found beyond the coverage still shows.
        lost_mm = np.ma.masked_less(wall.values, deepest_mm / 50)
        shown = _show(loss, wall, lost_mm, cmap="Oranges", vmin=0, vmax=deepest_mm)
        _scale(figure, loss, shown, "mm")
    shown = _show(coverage, seen, np.ma.array(seen.values, mask=blind), cmap="cividis", vmin=0)
    _scale(figure, coverage, shown, "judged paths nearby")

    for found in scan.findings.indications if scan.findings else ():
        x_mm, y_mm, across_mm = found.x_mm or 0, found.y_mm or 0, found.diameter_mm or 0
        loss.add_patch(Circle((x_mm, y_mm), across_mm / 2, fill=False, lw=0.8, label="indication"))
        size = f"{across_mm:.0f} mm, {'≥ ' * bool(found.note)}{found.depth_mm:.2g} mm deep"
        loss.annotate(size, (x_mm, y_mm + 0.7 * across_mm), ha="center", va="bottom", size=8)
    for truth in station.simulation.plate.damages if scan.provenance.source == "simulated" else ():
        x_mm, y_mm = np.add.outer(
            [truth.x_mm, truth.y_mm], np.linspace(-1.1, 1.1, 80) * truth.reach_mm
        )
        depths_mm = truth.loss_mm(x_mm, y_mm[:, None])
        loss.contour(
            x_mm,
            y_mm,
            depths_mm,
            [truth.depth_mm / 2],
            colors="#0072b2",
            linestyles="--",
            linewidths=1,
        )
        loss.plot([], [], "--", color="#0072b2", lw=1, label="simulated damage")

    paths.set(title="Paths", ylabel="y (mm)", xlim=seen.x_mm, ylim=seen.y_mm)
    loss.set(title="Loss of wall" if wall else "Loss of wall: not measured", facecolor="#fff5eb")
    coverage.set(title="Coverage (grey is blind)", facecolor=_BLIND)
    for axes in (paths, loss, coverage):
        axes.set(xlabel="x (mm)", aspect="equal", anchor="S")
        axes.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5], prune="both"))
        handles, labels = axes.get_legend_handles_labels()
        if unique := dict(zip(labels, handles, strict=True)):
            axes.legend(unique.values(), unique.keys(), loc="lower center", ncols=2, fontsize=8)


def _scale(figure: Figure, axes: Axes, shown: Any, label: str) -> None:
    below = axes.inset_axes((0.1, -0.22, 0.8, 0.04))
    figure.colorbar(shown, below, label=label, orientation="horizontal")


def _show(axes: Axes, over: Map, values: np.ndarray, **style: Any) -> Any:
    rows, columns = over.values.shape
    half_mm = np.r_[np.diff(over.x_mm) / (columns - 1), np.diff(over.y_mm) / (rows - 1)] / 2
    left, right, bottom, top = np.r_[over.x_mm, over.y_mm] + np.outer(half_mm, [-1, 1]).ravel()
    return axes.imshow(values, origin="lower", extent=(left, right, bottom, top), **style)
