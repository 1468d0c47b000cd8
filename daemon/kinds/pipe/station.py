"""A pipe's station file, and what follows from it."""

import math
from typing import ClassVar, Literal, Self, get_args

from pydantic import Field, model_validator

from ....drivers.simulated.bench import BenchSettings
from ....models.diagnosis.pipe.references import KnownFeature
from ....models.diagnosis.pipe.traces import Probe
from ....models.diagnosis.pipe.windows import WindowSettings
from ....models.physics.steering import SIGNS, steered
from ....models.physics.tonebursts import Burst
from ....models.physics.torsion import Pipe
from ....models.schema import Band
from ....models.specimens.pipe_truth import PipeTruth, Shape
from ...records import Target
from ...station.schema import Station
from .settings import (
    Electronics,
    Excitation,
    PipeAcquisition,
    PipeAnalysisSettings,
    Transducer,
)

# No echo takes this long, so a window that ends here fits a recording of any length.
_LATEST_ECHO_S = 1.0
_WEAKEST_STEERING = 0.5


class PipeBenchSettings(BenchSettings):
    pipe: PipeTruth = PipeTruth()
    """The simulated pipe."""


class PipeStation(Station):
    labels: ClassVar[tuple[str, ...]] = ("no_damage", *get_args(Shape))

    kind: Literal["pipe"]
    pipe: Pipe
    """The pipe as drawn."""
    known_features: tuple[KnownFeature, ...] = Field((), max_length=100)
    """Welds and ends. They are not damage, and they calibrate velocity and size in every scan."""
    excitation: Excitation
    """The toneburst."""
    transducer: Transducer = Transducer()
    """The coils."""
    electronics: Electronics | None = None
    """The limits of what lies between the generator and the scope. Needed with `instruments`."""
    acquisition: PipeAcquisition
    """The record. It must last until the farthest echo is back."""
    analysis: PipeAnalysisSettings = PipeAnalysisSettings()
    """How echoes are called."""
    simulation: PipeBenchSettings = PipeBenchSettings()
    """Used only with simulated instruments."""

    @property
    def spacing_m(self) -> float:
        quarter_m = self.pipe.material.shear_m_per_s / self.excitation.frequency_hz / 4
        return self.transducer.spacing_mm / 1000 if self.transducer.spacing_mm else quarter_m

    def band_hz(self, frequency_hz: float) -> Band:
        main_hz, lobe = self.excitation.frequency_hz, 2 / self.excitation.cycles
        low, high = self.analysis.band_hz or (main_hz * (1 - lobe), main_hz * (1 + lobe))
        return low * frequency_hz / main_hz, high * frequency_hz / main_hz

    def probe(self, frequency_hz: float) -> Probe:
        excitation, coils = self.excitation, self.transducer
        velocity_m_per_s = self.pipe.material.shear_m_per_s
        crossing_s = self.spacing_m / velocity_m_per_s
        burst = Burst(
            frequency_hz=frequency_hz, cycles=excitation.cycles, amplitude_v=excitation.amplitude_v
        )
        start_s = -burst.end_s / 2 if self.analysis.time_zero == "burst_centre" else 0
        ringing_s = crossing_s + coils.ring_down_cycles / frequency_hz
        return Probe(
            burst=burst,
            drives={
                it: steered(burst, it, excitation.drive, crossing_s, coils.transmit) for it in SIGNS
            },
            crossing_s=crossing_s,
            transmit=coils.transmit,
            receive=coils.receive,
            band_hz=self.band_hz(frequency_hz),
            velocity_m_per_s=velocity_m_per_s,
            launch_s=start_s + coils.delay_s,
            listens_from_s=start_s + max(coils.delay_s, 0) + burst.end_s + ringing_s,
        )

    def window_settings(self, frequency_hz: float | None = None) -> WindowSettings:
        return WindowSettings(
            frequency_hz=frequency_hz or self.excitation.frequency_hz,
            cycles=self.excitation.cycles,
            pipe=self.pipe,
        )

    def coil_of(self, target: Target) -> int | None:
        """0 or 1, or None for a channel that is neither coil's."""
        names = [str(number) for number in self.transducer.scope_inputs]
        name = target.channel.removeprefix("CH")
        return names.index(name) if name in names else None

    def complete(self, recorded: Target) -> Target:
        frequency_hz = recorded.frequency_hz or self.excitation.frequency_hz
        known = {"frequency_hz": frequency_hz, "band_hz": self.band_hz(frequency_hz)}
        if recorded.path.lower() in SIGNS:
            window_s = (self.probe(frequency_hz).listens_from_s, _LATEST_ECHO_S)
            known |= {"path": recorded.path.lower(), "window_s": window_s}
        return recorded.model_copy(update=known)

    @model_validator(mode="after")
    def _suits_the_pipe(self) -> Self:
        main_hz, band_hz = self.excitation.frequency_hz, self.analysis.band_hz
        if band_hz and not band_hz[0] < main_hz < band_hz[1]:
            raise ValueError(f"`analysis.band_hz` must hold {main_hz:g} Hz; correct or remove it")
        for frequency_hz in self.excitation.frequencies_hz:
            top_hz = frequency_hz * (1 + 2 / self.excitation.cycles)
            top_hz = max(top_hz, self.band_hz(frequency_hz)[1])
            if top_hz >= self.pipe.second_mode_hz:
                raise ValueError(
                    f"`excitation`: the band round {frequency_hz:g} Hz reaches {top_hz:.0f} Hz, "
                    f"but T(0,2) starts at {self.pipe.second_mode_hz:.0f} Hz in this wall; use a "
                    "lower frequency or more cycles"
                )
            wavelength_m = self.pipe.material.shear_m_per_s / frequency_hz
            if abs(math.sin(2 * math.pi * self.spacing_m / wavelength_m)) < _WEAKEST_STEERING:
                raise ValueError(
                    f"`transducer.spacing_mm`: coils {self.spacing_m * 1000:.3g} mm apart cannot "
                    f"steer {frequency_hz:g} Hz; space them near an odd multiple of "
                    f"{wavelength_m * 250:.3g} mm, or change the frequencies in `excitation`"
                )
        if len(set(self.transducer.scope_inputs)) == 1:
            raise ValueError("`transducer.scope_inputs`: give each coil its own input")
        for end in self.known_features:
            if end.label == "pipe_end" and any(
                it.direction == end.direction and abs(it.distance_m) > abs(end.distance_m)
                for it in self.known_features
            ):
                raise ValueError(
                    f"`known_features`: one lies beyond the end at {end.distance_m:g} m; remove "
                    "it, or check its sign"
                )
        return self

    @model_validator(mode="after")
    def _drive_is_safe(self) -> Self:
        it = self.electronics
        if it is None:
            if self.instruments:
                raise ValueError(
                    "`electronics` is missing, so the drive cannot be checked against its limits; "
                    "`toneburst init --template pipe` writes one"
                )
            return self
        coil_v = self.excitation.amplitude_v * it.amplifier_gain
        for key, limit_v in (
            ("coil_limit_v", it.coil_limit_v),
            ("amplifier_limit_v", it.amplifier_limit_v),
            ("amplifier_limit_a", it.amplifier_limit_a * it.load_ohm),
            ("protection_limit_v", it.protection_limit_v),
        ):
            if coil_v > limit_v:
                raise ValueError(
                    f"the drive puts {coil_v:g} V and {coil_v / it.load_ohm:.3g} A on a coil, past "
                    f"`electronics.{key}`; lower `excitation.amplitude_v` to "
                    f"{limit_v / it.amplifier_gain:.3g} or less"
                )
        if (scope_v := min(coil_v, it.protection_clamp_v)) > it.scope_limit_v:
            raise ValueError(
                f"the receive protection lets {scope_v:g} V through, past "
                "`electronics.scope_limit_v`; fit protection that clamps lower"
            )
        return self
