"""A scan's picture."""

import io
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from .. import kinds
from ..store.reader import StoreReader

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def scan_picture(store: StoreReader, scan_id: int) -> bytes | None:
    """As PNG; None for a scan with nothing to draw."""
    scan = store.scan(scan_id)
    if not (scan.findings and store.maps(scan_id)):
        return None
    station = kinds.station_from(scan.provenance.station)
    figure = new_figure(height_in=5.4)
    kinds.draw(figure, station, store, scan_id)
    title = f"{station.name}, scan {scan.provenance.name or scan.id}: {scan.findings.condition}"
    figure.suptitle(f"{title} ({scan.provenance.source} data)", parse_math=False)
    return as_png(figure)


def write_picture(store: StoreReader, scan_id: int) -> Path | None:
    if not (png := scan_picture(store, scan_id)):
        return None
    file = store.folder / "pictures" / f"scan-{scan_id}.png"
    file.parent.mkdir(exist_ok=True)
    file.write_bytes(png)
    return file


def load_plotting(kind: str) -> None:
    """Takes half a second, which can be spent while a scan is still being concluded."""
    if kind in kinds.TEMPLATES:
        import_module("matplotlib.figure")


def new_figure(height_in: float) -> "Figure":
    from matplotlib.figure import Figure

    return Figure(figsize=(11, height_in), layout="constrained")


def as_png(figure: "Figure") -> bytes:
    png = io.BytesIO()
    figure.savefig(png, format="png", dpi=110)
    return png.getvalue()
