"""How well a classifier did."""

from collections import Counter
from collections.abc import Sequence

from ..schema import Schema


class Scores(Schema):
    accuracy: float
    recall: dict[str, float]
    confusion: dict[str, dict[str, int]]
    """Counts by the true label, then by the answer."""


def score(truths: Sequence[str], answers: Sequence[str]) -> Scores:
    pairs, totals = Counter(zip(truths, answers, strict=True)), Counter(truths)
    labels = sorted({*truths, *answers})
    return Scores(
        accuracy=sum(pairs[label, label] for label in totals) / len(truths),
        recall={label: pairs[label, label] / totals[label] for label in sorted(totals)},
        confusion={truth: {it: pairs[truth, it] for it in labels} for truth in sorted(totals)},
    )
