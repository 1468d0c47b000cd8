"""Whether a scan covers enough to be healthy, and whether its layout ever could."""

from ....models.diagnosis.array.echoes import EchoFinder
from ....models.diagnosis.array.images import Imager
from ....models.diagnosis.array.layout import Layout
from ....models.diagnosis.array.sensitivity import Sensitivity, sensitivity_of
from .scans import enough_paths

_LEAST_SHARE = 0.8
# In a small or narrow array a damage shades most paths alike, and passes for noise or for gain.
_LEAST_HULL_SHARE = 0.5


def coverage_doubt(least: Sensitivity) -> str | None:
    if not (covered := _too_little(least)):
        return None
    return (
        f"the paths could show damage in {covered}; average more shots, add a baseline nearer "
        "this temperature, or add paths"
    )


def layout_doubt(layout: Layout, finder: EchoFinder, imager: Imager) -> str | None:
    """Why even a scan without noise would not be healthy."""
    remedy = "add transducers or paths, or set the transducers farther apart"
    if short := int((~layout.imaged).sum()):
        remedy = (
            f"{short} of its {len(layout.pairs)} paths are under {layout.shortest_imaged_mm:.0f} "
            f"mm, so the drive's pickup hides their direct waves; {remedy}"
        )
    if not enough_paths(layout, layout.imaged):
        return f"this layout has too few paths to form an image; {remedy}"
    if covered := _too_little(sensitivity_of(layout, imager, finder.silence())):
        return f"even without noise, this layout could show damage in {covered}; {remedy}"
    return None


def _too_little(least: Sensitivity) -> str | None:
    if least.share < _LEAST_SHARE:
        return f"only {least.share:.0%} of the area between the transducers"
    if least.hull_share < _LEAST_HULL_SHARE:
        return f"only {least.hull_share:.0%} of the area that the transducers enclose"
    return None
