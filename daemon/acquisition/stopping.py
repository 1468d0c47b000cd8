"""How many shots a step needs to reach a target signal-to-noise ratio."""

import math
from collections import defaultdict, deque
from collections.abc import Sequence

from ..records import Step, Waveform

# With fewer, a bad shot could not be outvoted.
FEWEST_SHOTS = 3
_REMEMBERED = 8
# Taking a step again costs far more than a few spare shots.
_MARGIN = 1.2


class Stopping:
    """A scope is told its count before it arms, so the count is foreseen from the latest steps."""

    def __init__(self, enough_signal_to_noise: float | None) -> None:
        self._enough = enough_signal_to_noise
        self._needs: dict[float | None, deque[float]] = defaultdict(
            lambda: deque(maxlen=_REMEMBERED)
        )

    def shots(self, step: Step) -> int:
        needs = [need for it in step.targets for need in self._needs[it.frequency_hz] or [math.inf]]
        return math.ceil(min(max(_MARGIN * max(needs), FEWEST_SHOTS), step.shots))

    def suffices(self, step: Step, shots: int, waveforms: Sequence[Waveform]) -> bool:
        """Learns from a take of `shots`. If it does not suffice, `shots` will now ask for more."""
        if self._enough is None:
            return True
        needs = [self._need(shots, it, self._enough) for it in waveforms]
        for frequency_hz in {it.frequency_hz for it in step.targets}:
            self._needs[frequency_hz].append(max(needs))
        return shots >= min(max(needs), step.shots)

    @staticmethod
    def _need(shots: int, waveform: Waveform, enough: float) -> float:
        quality = waveform.quality
        if quality.fault or not quality.signal_to_noise > 0:
            return math.inf
        need = shots * (enough / quality.signal_to_noise) ** 2
        return need if quality.shots_used >= FEWEST_SHOTS else max(need, shots + 1)
