"""A plate's dispersion curves, with the band and gate that suit them."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from ....models.diagnosis.plate.setup import Proposal, gate_slowness_s_per_mm
from ....models.errors import BadInput
from ....models.physics.lamb import LambMode

_COLOURS = {"A0": "#0072b2", "S0": "#009e73", "A1": "#d55e00", "S1": "#cc79a7"}


def dispersion_figure(a1: LambMode, proposal: Proposal, length_mm: float) -> Figure:
    figure = Figure(figsize=(12, 4.2), layout="constrained")
    phase, group, arrival = figure.subplots(1, 3, sharex=True)
    frequency_hz = np.linspace(0.01, 2.4, 600) * a1.cutoff_hz
    for name, colour in _COLOURS.items():
        mode = LambMode(name, a1.material, a1.thickness_mm)
        m_per_s = mode.group_velocity_m_per_s(frequency_hz)
        phase.plot(frequency_hz / 1e3, mode.phase_velocity_m_per_s(frequency_hz), c=colour)
        group.plot(frequency_hz / 1e3, m_per_s, c=colour, label=name)
        arrival.plot(frequency_hz / 1e3, 1e3 * length_mm / m_per_s, c=colour)

    low_khz, high_khz = np.divide(proposal.band_hz, 1e3)
    opens_us = 1e6 * length_mm * gate_slowness_s_per_mm(a1, proposal.band_hz)
    gate_us = 1e6 * proposal.gate_s
    arrival.add_patch(Rectangle((low_khz, opens_us), high_khz - low_khz, gate_us, color="0.85"))
    for axes in (phase, group):
        axes.axvspan(low_khz, high_khz, color="0.85")
    fastest_m_per_s = a1.material.longitudinal_m_per_s
    phase.set(ylabel="phase velocity (m/s)", ylim=(0, 2 * fastest_m_per_s), title="Band")
    group.set(ylabel="group velocity (m/s)", ylim=(0, fastest_m_per_s), title="Band")
    arrival.set(ylabel="arrival (µs)", ylim=(0, 1.4 * (opens_us + gate_us)))
    arrival.set(title=f"Gate, on a path of {length_mm:.0f} mm")
    group.legend()
    figure.supxlabel("frequency (kHz)", size="medium")
    figure.suptitle(f"Lamb modes of a {a1.thickness_mm:g} mm plate (computed)")
    return figure


def save(figure: Figure, file: Path) -> None:
    try:
        figure.savefig(file, dpi=110)
    except (OSError, ValueError) as error:
        raise BadInput(f"{file}: {error}; name a .png, .svg or .pdf in a writable folder") from None
