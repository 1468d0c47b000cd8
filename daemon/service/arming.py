"""Whether a service's runs need an operator's arming."""

from ...drivers.simulated.device import SIMULATED
from ..acquisition.safety import needs_arming
from ..pipeline.readiness import Readiness
from ..station.schema import Station


def fires_a_real_laser(station: Station, simulate: bool, ready: Readiness | None) -> bool:
    """Only the source's own identity counts: a simulated scope does not make a laser harmless."""
    harmless = simulate or (ready is not None and SIMULATED in ready.rig.identities["source"])
    return needs_arming(station, "simulated" if harmless else "measured")
