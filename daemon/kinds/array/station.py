"""The sections of an array's station file."""

import math
from collections import Counter
from functools import cached_property
from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, model_validator

from ....drivers.simulated.bench import BenchSettings
from ....drivers.switches.scpi import SwitchSettings
from ....models.diagnosis.array.layout import Layout
from ....models.physics.laminate import Laminate
from ....models.schema import Point, Schema
from ....models.specimens.composite_truth import CompositeTruth
from ...records import SOUND_LABELS, UNKNOWN, Target
from ...station.schema import Instruments, Station

Name = Annotated[str, Field(pattern=r"^\w+$")]
ScopeInput = Annotated[int, Field(ge=1, le=4)]

# A recorded position may differ from the station's by rounding, not by another layout.
_SAME_PLACE_MM = 2.0
# Past this, the image's pixels would be too coarse to hold a damage's focus.
_MOST_WAVELENGTHS = 160


class Transducer(Schema):
    at_mm: Point
    """Its centre, from the plate's corner."""
    send: NonNegativeInt | None = None
    """The relay that joins it to the generator. Without one it only receives."""
    receive: dict[ScopeInput, NonNegativeInt] = {}
    """For each scope input that it can reach, the relay that joins them."""


class Crossing(Schema):
    """Every transducer of one list makes a path with every other of the second."""

    between: tuple[Name, ...] = Field(min_length=1)
    """Transducers, by name."""
    to: tuple[Name, ...] = Field(min_length=1)
    """The same list again gives every pair."""


class Excitation(Schema):
    frequencies_hz: tuple[PositiveFloat, ...] = Field(min_length=1, max_length=16)
    """Each path is measured at each. Together they should span an octave, for sharp images."""
    cycles: float = Field(5, ge=3, le=20)
    """Under a Hann window."""
    amplitude_v: PositiveFloat = 1.0
    """The burst's peak at the generator, before any amplifier."""
    quiet_s: NonNegativeFloat = 0.02
    """The least time between shots, for the plate to stop ringing."""


class Array(Schema):
    transducers: dict[Name, Transducer] = Field(min_length=2, max_length=32)
    """By name. A path is named after its ends, such as T1-T7, whichever of them sends."""
    paths: tuple[Crossing, ...] = Field(min_length=1)
    """Which pairs of transducers are measured."""
    scope_inputs: tuple[ScopeInput, ...] = Field((1, 2, 3, 4), min_length=1)
    """Those that the scope has. The one that carries the trigger is left out by itself."""
    regions: dict[Name, Point] = {}
    """The centres of the regions that the network names. With none, no model is needed."""
    region_radius_mm: PositiveFloat = 25.0
    """How far from its centre a region's damage may lie."""


class ArrayBenchSettings(BenchSettings):
    composite: CompositeTruth = CompositeTruth()
    """What is really true of the simulated plate."""


class ArrayStation(Station):
    kind: Literal["array"]
    composite: Laminate
    """The plate. Speeds within 10 % will do: the direct waves give the rest, by direction."""
    array: Array
    """The transducers, their relays and the paths between them."""
    excitation: Excitation
    """What the generator plays."""
    simulation: ArrayBenchSettings = ArrayBenchSettings()
    """Used only with simulated instruments."""

    @cached_property
    def layout(self) -> Layout:
        pairs: dict[frozenset[str], tuple[str, str]] = {}
        for crossing in self.array.paths:
            for pair in ((a, b) for a in crossing.between for b in crossing.to if a != b):
                pairs.setdefault(frozenset(pair), pair)
        return Layout(
            laminate=self.composite,
            transducers_mm={name: it.at_mm for name, it in self.array.transducers.items()},
            pairs=tuple(pairs.values()),
            frequencies_hz=tuple(sorted(set(self.excitation.frequencies_hz))),
            cycles=self.excitation.cycles,
            regions_mm=self.array.regions,
            region_radius_mm=self.array.region_radius_mm,
        )

    @property
    def relays(self) -> list[int]:
        wired = self.array.transducers.values()
        return [
            relay for it in wired for relay in (it.send, *it.receive.values()) if relay is not None
        ]

    def required_instruments(self) -> Instruments:
        instruments = super().required_instruments()
        if not isinstance(switch := instruments.switch, SwitchSettings):
            return instruments
        return instruments.changed({"switch": {"relays": sorted({*switch.relays, *self.relays})}})

    def inputs_of(self, name: str) -> list[int]:
        """The scope inputs through which a transducer can be heard."""
        trigger = self.acquisition.trigger.source
        wired = self.array.transducers[name].receive
        return [it for it in wired if it in self.array.scope_inputs and f"CH{it}" != trigger]

    def can_measure(self, sender: str, receiver: str) -> bool:
        return self.array.transducers[sender].send is not None and bool(self.inputs_of(receiver))

    def complete(self, recorded: Target) -> Target:
        layout, names = self.layout, recorded.path.split("-")
        if len(set(names)) != 2 or len(names) != 2 or not set(names) <= set(layout.transducers_mm):
            raise ValueError(
                f"an array's path is named after two of its transducers, such as {layout.paths[0]}"
                f", not {recorded.path!r}; rename it"
            )
        if recorded.frequency_hz is None and len(layout.frequencies_hz) > 1:
            raise ValueError("the station has several frequencies; give this trace's frequency_hz")
        frequency_hz = recorded.frequency_hz or layout.frequencies_hz[0]
        ends_mm = [layout.transducers_mm[name] for name in names]
        for given_mm in filter(None, (recorded.tx_mm, recorded.rx_mm)):
            if min(math.dist(given_mm, end_mm) for end_mm in ends_mm) > _SAME_PLACE_MM:
                raise ValueError(
                    f"it ends at {given_mm} mm, but the station has {recorded.path} between "
                    f"{ends_mm[0]} and {ends_mm[1]}; correct `array.transducers`"
                )
        burst_s = layout.pickup_s(frequency_hz)
        placed = {
            "frequency_hz": frequency_hz,
            "tx_mm": recorded.tx_mm or ends_mm[0],
            "rx_mm": recorded.rx_mm or ends_mm[1],
            "window_s": (burst_s, max(self.acquisition.time.end_s, 2 * burst_s)),
            "band_hz": layout.lobe_hz(frequency_hz),
        }
        return recorded.model_copy(update=placed)

    @model_validator(mode="after")
    def _names_are_known(self) -> Self:
        array, truth = self.array, self.simulation.composite
        for key, names in (
            ("array.paths", [name for it in array.paths for name in it.between + it.to]),
            ("simulation.composite", truth.dead + truth.debonded),
        ):
            if unknown := [name for name in names if name not in array.transducers]:
                raise ValueError(f"`{key}`: {unknown[0]} is not in `array.transducers`; add it")
        if not self.layout.pairs:
            raise ValueError("`array.paths`: a path needs two different transducers")
        if len(array.regions) == 1 or set(array.regions) & {*SOUND_LABELS, UNKNOWN}:
            raise ValueError("`array.regions`: give none or several, and none a verdict's name")
        return self

    @model_validator(mode="after")
    def _fits_the_plate(self) -> Self:
        layout, damages = self.layout, self.simulation.composite.damages
        for key, points_mm in (
            ("array.transducers", layout.transducers_mm.values()),
            ("array.regions", layout.regions_mm.values()),
            ("simulation.composite.damages", [(it.x_mm, it.y_mm) for it in damages]),
        ):
            for x_mm, y_mm in points_mm:
                if not (
                    0 < x_mm < self.composite.size_mm[0] and 0 < y_mm < self.composite.size_mm[1]
                ):
                    raise ValueError(
                        f"`{key}`: ({x_mm:g}, {y_mm:g}) mm is off the plate, whose origin is a "
                        "corner; move it"
                    )
        if len(set(layout.transducers_mm.values())) < len(layout.transducers_mm):
            raise ValueError("`array.transducers`: two have the same `at_mm`; correct one")
        wavenumber_per_mm = float(self.composite.wavenumber_per_mm(layout.band_hz[1]))
        if max(self.composite.size_mm) * wavenumber_per_mm > _MOST_WAVELENGTHS * math.tau:
            raise ValueError(
                f"`composite.size_mm`: the plate is over {_MOST_WAVELENGTHS} wavelengths across; "
                "lower `excitation.frequencies_hz`, or split it into several stations"
            )
        if self.analysis.band_hz:
            raise ValueError("`analysis.band_hz`: an array takes it from `excitation`; remove it")
        return self

    @model_validator(mode="after")
    def _is_wired(self) -> Self:
        if self.instruments is None:
            return self
        if self.instruments.switch is None or self.instruments.stages:
            raise ValueError("`instruments`: an array needs a `switch`, and no `stages`")
        if shared := [relay for relay, uses in Counter(self.relays).items() if uses > 1]:
            raise ValueError(
                f"`array.transducers`: relay {shared[0]} is named twice, and could join the "
                "generator to the scope; give each connection its own"
            )
        for a, b in self.layout.pairs:
            if not (self.can_measure(a, b) or self.can_measure(b, a)):
                raise ValueError(
                    f"`array.transducers`: path {a}-{b} needs a `send` relay at one end, and at "
                    "the other a `receive` relay to one of `array.scope_inputs`"
                )
        return self
