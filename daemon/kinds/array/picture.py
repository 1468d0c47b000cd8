"""An array's two images, with its transducers, regions and indications."""

from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Circle

from ...records import UNKNOWN
from ...store.reader import StoreReader
from .station import ArrayStation

# Title, colour bar and the least top of the scale, so that a healthy plate looks quiet.
_IMAGES = {
    "delay_and_sum": ("Delay and sum", "contrast", 15.0),
    "rapid": ("RAPID", "mean of 1 - correlation", 0.01),
}


def draw(figure: Figure, station: ArrayStation, store: StoreReader, scan_id: int) -> None:
    scan, maps = store.scan(scan_id), store.maps(scan_id)
    judged = {
        name
        for verdict in store.worst_verdicts(scan_id)
        if verdict.label != UNKNOWN
        for name in verdict.path.split("-")
    }
    simulated = (
        station.simulation.composite.damages if scan.provenance.source == "simulated" else ()
    )
    panels = figure.subplots(1, 2, sharex=True, sharey=True)
    for axes, (name, (title, scale, least_top)) in zip(panels, _IMAGES.items(), strict=True):
        image = maps[name]
        shown = axes.imshow(
            image.values, "cividis", origin="lower", extent=(*image.x_mm, *image.y_mm)
        )
        shown.set_clim(0, max(float(image.values.max()), least_top))
        figure.colorbar(shown, label=scale, shrink=0.8)
        if seen := maps.get("coverage"):
            edge = {"colors": "#56b4e9", "linewidths": 1, "extent": (*seen.x_mm, *seen.y_mm)}
            axes.contour(seen.values, [0.5], **edge)
            axes.plot([], [], color="#56b4e9", lw=1, label="edge of the coverage")
        _draw_layout(axes, station, judged)
        for found in scan.findings.indications if scan.findings else ():
            label = f"indication at ({found.x_mm:.0f}, {found.y_mm:.0f}) mm"
            axes.plot(
                found.x_mm, found.y_mm, "o", color="#d55e00", mfc="none", ms=20, mew=2, label=label
            )
        for truth in simulated:
            axes.plot(truth.x_mm, truth.y_mm, "+", color="#cc79a7", ms=7, label="simulated damage")
        axes.set(title=title, xlabel="x (mm)")
    panels[0].set(ylabel="y (mm)")
    handles, labels = panels[0].get_legend_handles_labels()
    unique = dict(zip(labels, handles, strict=True))
    figure.legend(
        unique.values(),
        unique,
        loc="outside lower center",
        ncols=4,
        markerscale=0.7,
        facecolor="#bbbbbb",
    )


def _draw_layout(axes: Axes, station: ArrayStation, judged: set[str]) -> None:
    lettering: dict[str, Any] = {
        "color": "white",
        "fontsize": 7,
        "ha": "center",
        "textcoords": "offset points",
    }
    for name, it in station.array.transducers.items():
        marker, label = ("o", "transducer") if name in judged else ("X", "transducer not judged")
        axes.plot(*it.at_mm, marker, color="white" if name in judged else "#e69f00", label=label)
        axes.annotate(name, it.at_mm, (0, 6), **lettering)
    radius_mm = station.array.region_radius_mm
    for name, (x_mm, y_mm) in station.array.regions.items():
        axes.add_patch(Circle((x_mm, y_mm), radius_mm, fill=False, color="white", lw=0.5, ls=":"))
        axes.annotate(name, (x_mm, y_mm + radius_mm), (0, 2), **lettering)
