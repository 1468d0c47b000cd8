"""The scans that `demo array` makes: an array finds nothing without a baseline."""

from .station import ArrayStation

# From the station's own temperature, so that the scan to judge is 10 C from the nearest.
_COOLER_C = (14, 12, 10)


def stations(station: ArrayStation) -> tuple[list[ArrayStation], ArrayStation]:
    """The healthy plates to scan first, which become the baseline, then the one to judge."""
    watching = {"baseline_scans": len(_COOLER_C), "confirm_scans": 1}
    monitoring = station.monitoring.model_copy(update=watching)
    station = station.model_copy(update={"monitoring": monitoring})
    bench, truth = station.simulation, station.simulation.composite
    healthy = []
    for number, cooler_c in enumerate(_COOLER_C, 1):
        before = truth.model_copy(
            update={"damages": (), "temperature_c": truth.temperature_c - cooler_c}
        )
        earlier = bench.model_copy(update={"composite": before, "seed": bench.seed + number})
        healthy.append(station.model_copy(update={"simulation": earlier}))
    return healthy, station
