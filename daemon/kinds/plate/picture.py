"""A plate's paths by verdict, beside its damage image."""

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.patches import Circle

from ...records import UNKNOWN
from ...store.reader import StoreReader
from .station import PlateStation

# From Okabe and Ito's palette, which suits colour-blind readers.
_LINES = {"pristine": ("#56b4e9", 0.3), UNKNOWN: ("#777777", 0.5), "damaged": ("#d55e00", 0.7)}


def draw(figure: Figure, station: PlateStation, store: StoreReader, scan_id: int) -> None:
    scan = store.scan(scan_id)
    paths, image = figure.subplots(1, 2, sharex=True, sharey=True)
    ends_mm = {it.path: np.array([it.tx_mm, it.rx_mm]) for it in store.targets(scan_id)}
    verdicts = store.worst_verdicts(scan_id)
    for label, (colour, width) in _LINES.items():
        if lines := [ends_mm[verdict.path] for verdict in verdicts if verdict.label == label]:
            legend = f"{label} ({len(lines)})"
            paths.add_collection(LineCollection(lines, colors=colour, lw=width, label=legend))

    damage = store.maps(scan_id)["damaged_paths"]
    shown = image.imshow(
        damage.values,
        origin="lower",
        extent=(*damage.x_mm, *damage.y_mm),
        cmap="cividis",
        vmin=0,
        vmax=max(float(damage.values.max()), 5),
    )
    figure.colorbar(shown, label="damaged paths through the point", shrink=0.8)
    for found in scan.findings.indications if scan.findings else ():
        image.plot(found.x_mm, found.y_mm, "+", color="#d55e00", ms=12, mew=2, label="indication")
    for truth in station.simulation.plate.damages if scan.provenance.source == "simulated" else ():
        outline = Circle((truth.x_mm, truth.y_mm), truth.diameter_mm / 2, label="simulated damage")
        outline.set(fill=False, color="#cc79a7", lw=1.5, ls="--")
        image.add_patch(outline)

    paths.set(title="Paths", xlabel="x (mm)", ylabel="y (mm)", aspect="equal")
    image.set(title="Damage image", xlabel="x (mm)")
    for axes in (paths, image):
        handles, labels = axes.get_legend_handles_labels()
        if unique := dict(zip(labels, handles, strict=True)):
            axes.legend(unique.values(), unique.keys(), loc="lower left")
