"""A scan's picture, as a PNG file in its data folder."""

from pathlib import Path

from .. import kinds
from ..store.reader import StoreReader


def write_picture(store: StoreReader, scan_id: int) -> Path | None:
    """None for a scan with nothing to draw."""
    scan = store.scan(scan_id)
    if not (scan.findings and store.maps(scan_id)):
        return None
    from matplotlib.figure import Figure

    station = kinds.station_from(scan.provenance.station)
    figure = Figure(figsize=(11, 5.4), layout="constrained")
    kinds.draw(figure, station, store, scan_id)
    title = f"{station.name}, scan {scan.id}: {scan.findings.condition}"
    figure.suptitle(f"{title} ({scan.provenance.source} data)", parse_math=False)
    file = store.folder / "pictures" / f"scan-{scan.id}.png"
    file.parent.mkdir(exist_ok=True)
    figure.savefig(file, dpi=110)
    return file
