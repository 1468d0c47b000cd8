"""The station file's `service` section."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PositiveFloat,
    SecretStr,
    model_validator,
)

from ...models.schema import Schema
from ..station.campaign import Seconds

Port = Annotated[int, Field(ge=0, le=65535)]


def _names_differ(named: "tuple[Alert, ...]") -> "tuple[Alert, ...]":
    names = [it.name for it in named]
    for name in names:
        if names.count(name) > 1:
            raise ValueError(f"two are named {name!r}; give each its own name")
    return named


def _not_a_bare_address(value: object) -> object:
    """The usual message would repeat the value, password and all, into the log and the store."""
    for it in value if isinstance(value, list) else [value]:
        repeated = [*it, it.get("url_file")] if isinstance(it, dict) else []
        if isinstance(it, str) or "://" in str(repeated):
            raise ValueError("an address goes under `url`, after a space, as in {url: ...}")
    return value


_Discreet = BeforeValidator(_not_a_bare_address)


class Destination(Schema):
    url: SecretStr | None = None
    """The address, with any password in it. It is never logged or stored."""
    url_file: Path | None = None
    """A file that holds the address instead, relative to the station file."""

    @model_validator(mode="after")
    def _has_one_address(self) -> Self:
        if bool(self.url) == bool(self.url_file):
            raise ValueError("give either `url` or `url_file`")
        return self


class Alert(Destination):
    """An http(s) address is sent JSON. Any other is Apprise's, such as mailto:// or slack://."""

    name: str = Field(min_length=1)
    """Stands for the address in logs and in the status."""
    about: tuple[Literal["damage", "equipment", "results"], ...] = ("damage", "equipment")
    """Which alarms it hears of. `results` adds the outcome of every scan."""


class Fleet(Destination):
    """A NATS server with JetStream, such as nats://127.0.0.1:4222."""

    heartbeat_s: Seconds = 30
    """How often the station reports its state. After three missed, it is listed as silent."""


class Storage(Schema):
    alarm_below_mb: PositiveFloat = 2000
    """With less free space than this, an equipment alarm is raised."""
    stop_below_mb: PositiveFloat = 200
    """With less free space than this, scans wait."""
    keep_waveforms_days: float | None = Field(None, ge=1, le=36500)
    """Older scans lose their waveforms, unless they are baselines or alarmed. Results stay."""


class ServiceSettings(Schema):
    host: str = Field("127.0.0.1", min_length=1)
    """The address to listen on. Off loopback, reading needs the token too."""
    port: Port | None = None
    """The HTTP port. The default is 8470, or any free one if that is taken."""
    host_names: tuple[str, ...] = ()
    """Further names that the service is reached by, as through a proxy. Reading needs the token."""
    token_file: Path | None = None
    """Holds a lasting token, relative to the station file. The default is new at each start."""
    events_port: Port = 0
    """The ZeroMQ event stream's port, always on loopback. 0 takes any free one."""
    resume_within_s: Seconds = 900
    """An interrupted scan carries on if its last path is younger than this, or else starts anew."""
    retry_s: Seconds = 30
    """The longest wait between tries of an instrument, an alert's address or the broker."""
    overdue_after_s: Seconds = 3600
    """A scheduled run that is still waiting this long after its time raises an alarm."""
    stalled_after_s: Seconds = 3600
    """A scan that stores nothing for this long stops feeding systemd's watchdog."""
    storage: Storage = Storage()
    """What happens as the disk fills."""
    alerts: Annotated[tuple[Alert, ...], _Discreet, AfterValidator(_names_differ)] = ()
    """Where alarms are sent."""
    fleet: Annotated[Fleet | None, _Discreet] = None
    """Where results, alarms and the station's state are forwarded."""
