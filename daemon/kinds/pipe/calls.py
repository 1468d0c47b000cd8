"""Names each echo, and says what it means for the pipe."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ....models.diagnosis.pipe.references import WELD_LIMITS, KnownFeature
from ....models.diagnosis.pipe.survey import Echo, Survey
from ...records import SOUND_LABELS, UNKNOWN, Condition, Indication
from .model import likeliest

_LEAST_CONFIDENCE = 0.5
_WEAKEST_END = 0.5


@dataclass(frozen=True)
class Call:
    indication: Indication
    condition: Condition
    declared: bool

    @property
    def distance_m(self) -> float:
        return self.indication.distance_m or 0.0

    @property
    def percent(self) -> float:
        return self.indication.cross_section_percent or 0.0

    @property
    def reason(self) -> str:
        it = self.indication
        what = "an echo" if it.label == UNKNOWN else it.label
        summary = f"{what} of {self.percent:.1f} % at {self.distance_m:+.3f} m"
        return f"{summary}: {it.note}" if it.note else summary

    def changed(self, condition: Condition, **fields: object) -> "Call":
        return replace(
            self, indication=self.indication.model_copy(update=fields), condition=condition
        )

    def out_of_place(self, why: str) -> "Call":
        """Welds and ends do not appear by themselves; cracks and breaks do."""
        like = "a weld" if self.indication.label == "weld" else "a break"
        return self.changed("damaged", label=UNKNOWN, confidence=0.0, note=f"like {like}, {why}")


def against_the_drawing(call: Call, found: Survey, declared: Sequence[KnownFeature]) -> Call:
    """`found.matches` shows that the drawing is this pipe's."""
    beyond = any(it.distance_m / call.distance_m > 1 for it in declared)
    if call.indication.label == "pipe_end" and not call.declared and beyond and found.matches:
        return call.out_of_place("short of a declared feature")
    return call


def call_of(echo: Echo, found: Survey, chances: dict[str, float] | str) -> Call:
    """`chances` is the model's answer, or why there is none."""
    call = Call(
        Indication(
            label=UNKNOWN,
            confidence=0.0,
            distance_m=round(echo.distance_m, 4),
            cross_section_percent=round(min(100 * echo.reflection, 100), 2),
            measures={"over_noise_db": round(20 * math.log10(echo.over_noise), 1)}
            | ({"length_mm": round(1000 * echo.length_m, 1)} if echo.length_m else {}),
        ),
        "inconclusive",
        declared=echo.known is not None,
    )
    if known := echo.known:
        share = echo.reflection / known.reflection
        declared = f"the {known.label} declared here should reflect {100 * known.reflection:g} %"
        if share > WELD_LIMITS[1]:
            return call.changed("damaged", note=f"{declared}, so it is suspect")
        if share < (WELD_LIMITS[0] if known.label == "weld" else _WEAKEST_END):
            return call.changed("inconclusive", note=declared)
        return call.changed("healthy", label=known.label, confidence=1.0, note="declared")
    if echo.may_be_ghost:
        return call.changed("inconclusive", note="it may be a mirror, a reverberation or ring-down")

    # Without a declared feature to bear the scale out, an unnamed echo's size proves nothing.
    unnamed: Condition = "damaged" if found.matches else "inconclusive"
    if isinstance(chances, str):
        return call.changed(unnamed, note=f"not named: {chances}")
    chances = _with_phase(chances, echo.thickens)
    label = likeliest(chances)
    damage = sum(chance for name, chance in chances.items() if name not in SOUND_LABELS)
    named = {"label": label, "confidence": round(chances[label], 3)}
    if label in ("weld", "pipe_end") and chances[label] >= _LEAST_CONFIDENCE:
        note = "it is not declared; if the drawing has it, add it to `known_features`"
        return call.changed("inconclusive", **named, note=note)
    if label not in SOUND_LABELS and damage >= _LEAST_CONFIDENCE:
        return call.changed("damaged", **named)
    return call.changed(unnamed, note="not named: it is like nothing that the model knows")


def _with_phase(chances: dict[str, float], thickens: bool | None) -> dict[str, float]:
    """A weld and a groove give the same envelope, and opposite signs."""
    if thickens is None or not {"weld", "groove"} <= set(chances):
        return chances
    both = chances["weld"] + chances["groove"]
    # Only an echo of a weld's size can be a weld, whatever its phase.
    weld = both if thickens and chances["weld"] > 0.05 * both else 0.0
    return chances | {"weld": weld, "groove": both - weld}
