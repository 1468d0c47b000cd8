"""One path of one scan, ready to draw."""

from typing import Any, get_args

from .. import kinds
from ..monitoring.monitor import expected_waveforms
from ..monitoring.trends import path_trend
from ..records import Scan
from ..reports import quantities
from ..store.reader import StoreReader, VerdictStage
from .scan_view import verdict_view
from .waveform_view import waveform_view

_GATE = ("gate_start_us", "gate_end_us")
_TREND_POINTS = 5000
# Fitting the baseline to more would hold up the service, and take it past its memory.
_MOST_FITTED_SAMPLES = 1_000_000


def path_view(store: StoreReader, scan_id: int, path: str) -> dict[str, Any]:
    scan, waveforms = store.scan(scan_id), store.waveforms(scan_id, path)
    verdicts = {
        stage: its_own[-1] if stage == "operator" else max(its_own, key=lambda it: it.severity)
        for stage in get_args(VerdictStage)
        if (its_own := store.verdicts(scan_id, stage, path))
    }
    judged = verdicts.get("final") or verdicts.get("provisional")
    if "final" in verdicts:
        verdicts.pop("provisional", None)
    measures = judged.measures if judged else {}
    fitted = sum(it.time.samples for it in waveforms) <= _MOST_FITTED_SAMPLES
    baselines = expected_waveforms(store, scan_id, path) if fitted else [None] * len(waveforms)
    return {
        "waveforms": [waveform_view(*pair) for pair in zip(waveforms, baselines, strict=True)],
        "judged_at_hz": judged and judged.frequency_hz,
        "verdicts": [verdict_view(it) | {"stage": stage} for stage, it in verdicts.items()],
        "gate_us": [measures[end] for end in _GATE] if _GATE[0] in measures else None,
        "figures": quantities.figures(
            {key: it for key, it in measures.items() if key not in _GATE}
        ),
        "trend": path_trend(store, scan.series, path, _TREND_POINTS),
        "labels": correctable_labels(scan),
    }


def correctable_labels(scan: Scan) -> tuple[str, ...]:
    return kinds.station_from(scan.provenance.station).labels
