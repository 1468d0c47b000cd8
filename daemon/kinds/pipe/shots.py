"""Sorts a scan's waveforms into traces, by frequency and direction."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import median

import numpy as np

from ....models.diagnosis.pipe.survey import Survey, survey
from ....models.diagnosis.pipe.traces import Axis, Trace, trace_of
from ....models.physics.steering import SIGNS, Direction
from ....models.schema import Complexes, Floats
from ...records import Waveform
from .station import PipeStation


@dataclass
class Shots:
    """Those of one frequency."""

    station: PipeStation
    axis: Axis
    waveforms: Sequence[Waveform]
    """The whole scan's."""
    members: dict[Direction, list[int]] = field(default_factory=dict)
    """Places among `waveforms`: both coils' in order, or one separated trace's."""
    faults: dict[Direction, str] = field(default_factory=dict)

    @property
    def expected_speed(self) -> float:
        """The velocity at the thermometer's reading, as a share of the stated one."""
        readings_c = [it.temperature_c for it in self.waveforms if it.temperature_c is not None]
        material = self.station.pipe.material
        warm = material.at(median(readings_c)) if readings_c else material
        return warm.shear_m_per_s / material.shear_m_per_s

    def survey(self) -> Survey:
        station = self.station
        return survey(
            self.traces(),
            station.pipe,
            station.known_features,
            station.transducer.full_echo_v,
            station.analysis.call_level_percent / 100,
            self.expected_speed,
        )

    def spectra(self, direction: Direction, volts: Sequence[Floats | None] = ()) -> list[Complexes]:
        """`volts` replaces the samples of the scan's waveforms; the members' must be there."""
        volts = volts or [it.volts for it in self.waveforms]
        return [
            self.axis.recorded(np.asarray(volts[place]), self.waveforms[place].time)
            for place in self.members[direction]
        ]

    def traces(self, volts: Sequence[Floats | None] = ()) -> dict[Direction, Trace]:
        return {it: trace_of(self.axis, it, self.spectra(it, volts)) for it in self.members}


def sorted_shots(station: PipeStation, waveforms: Sequence[Waveform]) -> dict[float, Shots]:
    """By frequency, with the main one first."""
    main_hz = station.excitation.frequency_hz
    places: dict[float, list[int]] = {}
    for place, waveform in enumerate(waveforms):
        if waveform.target.path in SIGNS:
            places.setdefault(waveform.target.frequency_hz or main_hz, []).append(place)
    return {
        hz: _shots(station, hz, waveforms, places[hz])
        for hz in sorted(places, key=lambda it: (abs(it - main_hz), it))
    }


def _shots(
    station: PipeStation, frequency_hz: float, waveforms: Sequence[Waveform], places: list[int]
) -> Shots:
    times = [waveforms[place].time for place in places]
    shots = Shots(station, Axis(station.probe(frequency_hz), times), waveforms)
    for direction in SIGNS:
        own = [place for place in places if waveforms[place].target.path == direction]
        coils = [station.coil_of(waveforms[place].target) for place in own]
        faults = [fault for place in own if (fault := waveforms[place].quality.fault)]
        if faults or not own:
            shots.faults[direction] = min(faults, default="not recorded")
        elif len({time.sample_rate_hz for time in times}) > 1:
            shots.faults[direction] = "the traces of one frequency differ in sample rate"
        elif len(own) == 1:
            shots.members[direction] = own
        elif len(own) == 2 and set(coils) == {0, 1}:
            shots.members[direction] = [own[coils.index(coil)] for coil in (0, 1)]
        else:
            shots.faults[direction] = "its channels are not the two in `transducer.scope_inputs`"
    return shots
