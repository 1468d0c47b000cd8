"""The sections that every station file has. A kind of station adds its own."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import (
    BeforeValidator,
    Field,
    NonNegativeFloat,
    PositiveFloat,
    PositiveInt,
    SerializeAsAny,
    model_validator,
)

from ...drivers.instrument import InstrumentSettings
from ...drivers.registry import driver_class
from ...drivers.scopes.role import Trigger
from ...drivers.simulated.bench import BenchSettings
from ...drivers.stages.role import StageSettings
from ...models.errors import BadInput
from ...models.schema import Band, Schema
from ...models.signal.timebase import TimeBase
from ..acquisition.limits import SafetySettings
from ..monitoring.settings import MonitoringSettings
from ..records import Target
from ..service.settings import ServiceSettings
from .campaign import Campaign


def _for_its_driver(role: str, value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    return driver_class(role, value.get("driver")).Settings.model_validate(value)


def _role(role: str) -> BeforeValidator:
    return BeforeValidator(partial(_for_its_driver, role))


class Recovery(Schema):
    attempts: int = Field(3, ge=1, le=20)
    """How often a path is tried before it is recorded as failed."""
    reconnect_s: NonNegativeFloat = 10.0
    """How long an instrument may refuse to reconnect before it counts as gone."""
    failed_paths_in_a_row: PositiveInt = 3
    """This many end the scan, since an instrument is then plainly not working."""


class Instruments(Schema):
    scope: Annotated[SerializeAsAny[InstrumentSettings], _role("scope")]
    """The oscilloscope."""
    source: Annotated[SerializeAsAny[InstrumentSettings], _role("source")]
    """Whatever launches the wave."""
    stages: dict[str, Annotated[SerializeAsAny[StageSettings], _role("stage")]] = {}
    """By the name of what each carries."""
    switch: Annotated[SerializeAsAny[InstrumentSettings], _role("switch")] | None = None
    """A switch matrix, for a station that routes its transducers."""
    thermometer: Annotated[SerializeAsAny[InstrumentSettings], _role("thermometer")] | None = None
    """Read at each step, and stored with its waveforms."""
    recovery: Recovery = Recovery()
    """What happens after a timeout, a lost link or a stage's fault."""

    def each(self) -> Iterator[tuple[str, str, InstrumentSettings]]:
        """Name, role and settings. The source comes first, so that it is off before all else."""
        yield "source", "source", self.source
        yield "scope", "scope", self.scope
        for name, stage in self.stages.items():
            yield name, "stage", stage
        if self.switch:
            yield "switch", "switch", self.switch
        if self.thermometer:
            yield "thermometer", "thermometer", self.thermometer

    def changed(self, updates: dict[str, dict[str, Any]]) -> "Instruments":
        """A copy with new values for some settings of the named instruments."""
        values = self.model_dump()
        for name, role, _ in self.each():
            (values["stages"] if role == "stage" else values)[name].update(updates.get(name, {}))
        return Instruments.model_validate(values)

    @model_validator(mode="after")
    def _addresses_differ(self) -> Self:
        addresses = [settings.address for _, _, settings in self.each() if settings.address]
        for address in addresses:
            if addresses.count(address) > 1:
                raise ValueError(f"two instruments have the address {address}; give each its own")
        return self


class Acquisition(Schema):
    sample_rate_hz: PositiveFloat
    """Of the stored waveforms. A scope that lacks this rate is resampled to it."""
    samples: int = Field(ge=16, le=50_000_000)
    """The length of each waveform."""
    start_s: float = 0.0
    """When the record starts, counted from the launch of the wave."""
    shots: int = Field(8, ge=1, le=10_000)
    """How many shots are averaged for each path."""
    enough_signal_to_noise: float | None = Field(None, ge=10, le=1e6)
    """If set, a path gets only the shots that this ratio needs: at least 3, and at most `shots`."""
    scope_input: Literal[1, 2, 3, 4] = 1
    """The scope channel that the receiver is connected to."""
    range_v: PositiveFloat = 2.0
    """The largest voltage of either sign that the scope must hold, at the first path."""
    auto_range: bool = True
    """Whether the vertical scale follows the signal."""
    retakes: int = Field(2, ge=0, le=20)
    """How often a path is measured again when over half of its shots are rejected."""
    trigger: Trigger = Trigger()
    """How the source's sync pulse reaches the scope."""

    @property
    def time(self) -> TimeBase:
        return TimeBase(sample_rate_hz=self.sample_rate_hz, samples=self.samples, t0_s=self.start_s)


class AnalysisSettings(Schema):
    band_hz: Band | None = None
    """The band filter's edges."""
    model: Path | None = None
    """A model file, relative to the station file. The default is the shipped one."""


class Station(Schema):
    labels: ClassVar[tuple[str, ...]] = ("pristine", "damaged")
    """What an operator can call a path."""

    file: str = ""
    """Where the station was read from, for messages."""
    name: str = Field(min_length=1)
    """Scans with the same name and source form one series."""
    kind: str
    """Which sort of structure and scan; `toneburst init` has a template for each."""
    instruments: Instruments | None = None
    """Needed to scan, but not to replay or train."""
    acquisition: Acquisition
    """What is recorded for each path."""
    analysis: AnalysisSettings = AnalysisSettings()
    """How the waveforms are judged."""
    safety: SafetySettings = SafetySettings()
    """Limits on the source, and whether a laser may start unattended."""
    monitoring: MonitoringSettings = MonitoringSettings()
    """How scans are compared with a baseline."""
    campaigns: tuple[Campaign, ...] = ()
    """When the service scans."""
    service: ServiceSettings = ServiceSettings()
    """Used only by `serve`."""
    simulation: BenchSettings = BenchSettings()
    """The simulated bench. Analysis never sees it."""

    @model_validator(mode="after")
    def _band_is_sampled(self) -> Self:
        band_hz, rate_hz = self.analysis.band_hz, self.acquisition.sample_rate_hz
        if band_hz and band_hz[1] >= rate_hz / 2:
            raise ValueError(
                f"analysis.band_hz reaches {band_hz[1]:g} Hz, so acquisition.sample_rate_hz must "
                f"be over twice that, not {rate_hz:g}"
            )
        return self

    def required_instruments(self) -> Instruments:
        if self.instruments is None:
            raise BadInput(
                f"{self.file}: there is no `instruments` section; `toneburst init` writes one"
            )
        return self.instruments

    def complete(self, recorded: Target) -> Target:
        """Adds what the station knows to a recording's target, or refuses it with ValueError."""
        return recorded.model_copy(update={"band_hz": self.analysis.band_hz})

    def with_model(self, model: Path | None) -> Self:
        if model is None:
            return self
        analysis = self.analysis.model_copy(update={"model": model.resolve()})
        return self.model_copy(update={"analysis": analysis})

    def for_the_record(self) -> dict[str, Any]:
        """What is stored with a scan. The service's settings may hold secrets."""
        return self.model_dump(mode="json", exclude={"campaigns", "service"})

    def for_analysis(self) -> str:
        """As JSON, without the simulator's truth."""
        return self.model_dump_json(exclude={"simulation", "instruments", "campaigns", "service"})
