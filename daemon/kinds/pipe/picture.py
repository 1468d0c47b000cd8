"""A pipe's echoes against distance, with its curves and its features."""

import numpy as np
from matplotlib.figure import Figure

from ...monitoring.blind_stretches import from_measures
from ...records import SOUND_LABELS, UNKNOWN
from ...store.reader import StoreReader
from .station import PipeStation

# From Okabe and Ito's palette, which suits colour-blind readers.
_SOUND, _DAMAGE, _DOUBT, _BLIND = "#0072b2", "#d55e00", "#777777", "#e69f00"
_CURVES = {
    "envelope_v": ("envelope", "#222222", "-", 0.8),
    "dac_v": ("full reflection", _SOUND, "--", 1.0),
    "call_level_v": ("call level", _DAMAGE, "--", 1.0),
    "noise_v": ("noise", "#009e73", ":", 1.2),
}


def draw(figure: Figure, station: PipeStation, store: StoreReader, scan_id: int) -> None:
    scan, maps = store.scan(scan_id), store.maps(scan_id)
    axes = figure.subplots()
    envelope_v = maps["envelope_v"].values[0]
    distance_m = np.linspace(*maps["envelope_v"].x_mm, len(envelope_v)) / 1000
    for name, (label, colour, style, width) in _CURVES.items():
        axes.plot(distance_m, maps[name].values[0], style, color=colour, lw=width, label=label)
    top_v = 8 * float(max(maps["dac_v"].values.max(), envelope_v.max()))
    bottom_v = float(np.median(maps["noise_v"].values)) / 5
    axes.set(yscale="log", ylim=(max(bottom_v, top_v * 1e-5), top_v))
    axes.set(xlabel="distance (m); negative is backward", ylabel="envelope (V)")

    measures = scan.findings.measures if scan.findings else {}
    dead_m = measures["dead_zone_m"]
    axes.axvspan(-dead_m, dead_m, color=_DOUBT, alpha=0.3, lw=0, label="dead zone")
    axes.axvspan(distance_m[0], -measures["range_backward_m"], color=_DOUBT, alpha=0.12, lw=0)
    beyond = (measures["range_forward_m"], distance_m[-1])
    axes.axvspan(*beyond, color=_DOUBT, alpha=0.12, lw=0, label="out of range")
    for number, stretch_m in enumerate(from_measures(measures, "m")):
        label = "" if number else "not covered"
        axes.axvspan(*stretch_m, color=_BLIND, alpha=0.3, lw=0, label=label)

    for it in scan.findings.indications if scan.findings else ():
        at_m = it.distance_m or 0
        colour = _SOUND if it.label in SOUND_LABELS else _DOUBT if it.label == UNKNOWN else _DAMAGE
        peak = (at_m, float(np.interp(at_m, distance_m, envelope_v)))
        axes.plot(*peak, "o", color=colour, ms=5)
        axes.annotate(
            f"{it.label} {it.cross_section_percent:.1f} %\n{at_m:+.3f} m".replace("_", " "),
            peak,
            (0, 32 if it.label == "change" else 7),
            textcoords="offset points",
            ha="center",
            color=colour,
            fontsize=8,
            bbox={"fc": "white", "ec": "none", "alpha": 0.8, "pad": 1},
            parse_math=False,
        )
    truth = station.simulation.pipe.features if scan.provenance.source == "simulated" else ()
    if truth:
        places = ([it.distance_m for it in truth], [0.015] * len(truth))
        on_axis = axes.get_xaxis_transform()
        axes.plot(*places, "^", color="#cc79a7", transform=on_axis, label="simulated feature")
    figure.legend(loc="outside lower center", ncols=4, frameon=False)
